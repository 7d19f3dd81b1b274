"""Plans, their expected costs, and the methods that find them. No timing or file access."""
