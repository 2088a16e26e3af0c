"""A model put to use elsewhere: prediction files, SQL and workbooks."""
