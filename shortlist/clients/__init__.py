"""What staff do with a private industry, whether in the admin or by command."""
