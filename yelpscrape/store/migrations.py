"""What it takes to read the documents of earlier formats.

Old documents are read as they are, and take today's form when they are next written. So an upgrade
rewrites nothing, and can't be left half done.
"""

FORMAT = 2

# Format 1 took a checksum of the values of these keys, in this order.
FORMAT_1_KEYS = {
    "businesses": """
        id alias name url rating review_count price categories phone website menu_url image_url
        street city state postal_code country neighborhoods service_area latitude longitude timezone
        hours attributes transactions is_closed closed_until is_claimed place query rank source
        scraped_at moved_to first_seen last_seen searches location details said kept
    """.split(),
    "reviews": """
        id business_id rating text language created_at reply_text replied_at source scraped_at
    """.split(),
}
