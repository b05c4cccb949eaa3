"""Harbor's tasks: work in a whole system, which a script then judges in place."""
