"""What `source=` puts in the server's place: a build folder or a staging server."""
