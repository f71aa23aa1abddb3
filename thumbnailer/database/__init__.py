"""The private PostgreSQL that we run when given none, and checks of any other."""
