"""What the engines that sit behind a socket have in common."""
