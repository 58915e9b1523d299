"""The 19 checks, in the order of a report."""

from collections.abc import Callable
from dataclasses import dataclass

from audits.sitecheck import adoption, crawling, homepage, marketplaces, packages, registries
from audits.sitecheck.reports import Grade
from audits.sitecheck.visits import Visit


@dataclass(frozen=True)
class Definition:
    id: str
    title: str
    software_only: bool
    effect: int  # 1 for the fix most likely to get a product picked, down to 19; a judgment
    run: Callable[[Visit], Grade]


CHECKS = (
    Definition("reachable", "Site is reachable", False, 1, homepage.reachable),
    Definition("fast", "Homepage is fast", False, 15, homepage.fast),
    Definition("no_javascript", "Readable without JavaScript", False, 3, homepage.no_javascript),
    Definition("ai_crawlers", "AI crawlers are allowed", False, 2, crawling.ai_crawlers),
    Definition("llms_txt", "llms.txt", False, 17, crawling.llms_txt),
    Definition("sitemap", "Sitemap", False, 14, crawling.sitemap),
    Definition("description", "Meta description", False, 7, homepage.description),
    Definition("structured_data", "Structured data", False, 12, homepage.structured_data),
    Definition("docs", "Public docs", True, 4, adoption.docs),
    Definition("install_snippet", "Install snippet", True, 6, adoption.install_snippet),
    Definition("pricing", "Public pricing", True, 5, adoption.pricing),
    Definition("before_signup", "Usable before signing up", True, 10, adoption.before_signup),
    Definition("mcp_server", "MCP server", True, 18, registries.mcp_server),
    Definition("api_spec", "OpenAPI description", True, 16, adoption.api_spec),
    Definition("npm_package", "npm package", True, 9, packages.npm_package),
    Definition("github", "GitHub", True, 13, registries.github),
    Definition("context7", "Context7", True, 19, registries.context7),
    Definition("wordpress_rank", "WordPress plugin rank", True, 11, marketplaces.wordpress_rank),
    Definition("shopify_app", "Shopify App Store listing", True, 8, marketplaces.shopify_app),
)
