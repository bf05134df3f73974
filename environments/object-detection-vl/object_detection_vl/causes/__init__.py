"""Why an answer about objects is wrong, for each of the questions. docs/causes.md lists the causes."""
