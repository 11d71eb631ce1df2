"""What the engines behind a socket share: HTTP, WebSockets, retries, keys and error messages."""
