"""Turn GEO's files and users' tables into data frames."""
