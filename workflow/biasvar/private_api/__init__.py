"""Every use of another library's private names, in one module per library."""
