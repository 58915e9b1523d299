from discovery.admin import candidates, drafts, windows

__all__ = ["candidates", "drafts", "windows"]
