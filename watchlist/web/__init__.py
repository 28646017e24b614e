"""The review page: server-rendered, with no outside assets."""
