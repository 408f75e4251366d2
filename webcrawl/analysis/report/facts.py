"""What the panel says of one URL. To show another fact, add it to FACTS."""

# Each is an expression over `answers`. An empty value is left out, and one that is a URL of the crawl becomes a link.
FACTS = {
    "Redirects to": """CASE
        WHEN final IS NULL THEN 'nowhere: the redirects go round in a loop'
        WHEN final <> id THEN final_url
    END""",
    "Description": "description",
    "Heading": "h1",
    "Canonical": "canonical",
    "Indexable": """CASE
        WHEN is_indexable THEN if(has_facts, 'yes', '')
        WHEN why_hidden <> '' THEN 'no: ' || why_hidden
        WHEN is_stub THEN 'no: it only forwards to another page'
    END""",
    "Type": "content_type",
    "Language": "if(language = '', lang, language)",
    "Robots": "concat_ws(', ', if(noindex, 'noindex', NULL), if(nofollow, 'nofollow', NULL))",
    "Size": """CASE
        WHEN size >= 1e6 THEN printf('%.1f MB', size / 1e6)
        WHEN size >= 0 THEN printf('%.0f kB', greatest(size / 1e3, 1))
    END""",
    "Answered in": "printf('%.2f s', seconds)",
    "Checked": "strftime(epoch_ms(1000 * nullif(checked, 0)), '%Y-%m-%d %H:%M UTC')",
}
