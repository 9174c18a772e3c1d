"""The figures of the report. Only `gallery` and `rows` can be imported without matplotlib."""
