"""Running stored messages: in order within a conversation, side by side across them."""
