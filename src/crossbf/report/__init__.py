"""What people read: terminal output, figures and the HTML page."""
