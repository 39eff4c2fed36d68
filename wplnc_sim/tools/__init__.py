"""Small tools: named types and their parameters, errors, seeds and compiling."""
