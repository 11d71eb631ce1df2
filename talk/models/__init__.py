"""Getting models onto the disk, and keeping them loaded."""
