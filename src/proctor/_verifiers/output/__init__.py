"""What a whole program prints."""
