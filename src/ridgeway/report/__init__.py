"""Results for people to read: the terminal, plot data and the HTML page."""
