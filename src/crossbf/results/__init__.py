"""What an analysis returns. A result holds the numbers, and makes one `Report` of them."""
