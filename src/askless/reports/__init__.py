"""What was asked, spent and saved, as data and as views."""
