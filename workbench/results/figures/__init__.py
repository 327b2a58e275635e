"""The figures beyond a pass rate: metrics, classes, fields and slices."""
