"""Each result table, defined once for the commands, the browser, the report and the exports."""
