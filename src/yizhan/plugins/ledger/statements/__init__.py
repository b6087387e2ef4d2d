"""Importing Alipay, WeChat Pay and bank statements."""
