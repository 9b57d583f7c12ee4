"""Complete suites and transition tours for plain machines."""
