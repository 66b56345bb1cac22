"""Look up list prices. The user's prices override our table of Claude models, which overrides genai-prices."""
