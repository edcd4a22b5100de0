"""What every analysis does alike. Nothing here knows a particular kind."""
