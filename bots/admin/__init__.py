"""What staff and admins can do and see. Each action takes the acting member, checks their rights,
and writes the audit row. Chat and the shell only parse, call it and word the result.
"""
