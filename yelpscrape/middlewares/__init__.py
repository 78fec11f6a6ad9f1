"""Downloader middlewares, and the download handler behind them."""
