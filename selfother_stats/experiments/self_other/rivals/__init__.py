"""What else could explain a reading? Each rival explanation is examined in a file of its own."""
