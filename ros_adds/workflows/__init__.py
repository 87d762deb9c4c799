"""What a user does, from the input files to the results."""
