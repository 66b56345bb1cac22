"""List prices: genai-prices, under our own table of Claude models, under the user's."""
