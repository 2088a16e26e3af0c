"""From the text of cells to numbers, dates, booleans and levels."""
