"""The built-in baseline: an OpenAI-compatible endpoint that reads the screenshot with OCR."""
