"""The checks, in the order of a report."""

from collections.abc import Callable
from dataclasses import dataclass

from audits.sitecheck import (
    adoption,
    crawling,
    homepage,
    marketplaces,
    packages,
    product_pages,
    registries,
    storefront,
)
from audits.sitecheck.reports import Grade, Kind
from audits.sitecheck.visits import Visit


@dataclass(frozen=True)
class Definition:
    id: str
    title: str
    only_for: Kind  # empty: for every site
    effect: int  # 1 for the fix most likely to get a product picked, within its kind; a judgment
    run: Callable[[Visit], Grade]


CHECKS = (
    Definition("reachable", "Site is reachable", "", 1, homepage.reachable),
    Definition("fast", "Homepage is fast", "", 15, homepage.fast),
    Definition("no_javascript", "Readable without JavaScript", "", 3, homepage.no_javascript),
    Definition("ai_crawlers", "AI crawlers are allowed", "", 2, crawling.ai_crawlers),
    Definition("llms_txt", "llms.txt", "", 17, crawling.llms_txt),
    Definition("sitemap", "Sitemap", "", 14, crawling.sitemap),
    Definition("description", "Meta description", "", 7, homepage.description),
    Definition("structured_data", "Structured data", "", 12, homepage.structured_data),
    Definition("docs", "Public docs", "software", 4, adoption.docs),
    Definition("install_snippet", "Install snippet", "software", 6, adoption.install_snippet),
    Definition("pricing", "Public pricing", "software", 5, adoption.pricing),
    Definition("before_signup", "Usable before signing up", "software", 10, adoption.before_signup),
    Definition("mcp_server", "MCP server", "software", 18, registries.mcp_server),
    Definition("api_spec", "OpenAPI description", "software", 16, adoption.api_spec),
    Definition("npm_package", "npm package", "software", 9, packages.npm_package),
    Definition("github", "GitHub", "software", 13, registries.github),
    Definition("context7", "Context7", "software", 19, registries.context7),
    Definition("wordpress_rank", "WordPress plugin rank", "software", 11, marketplaces.wordpress_rank),
    Definition("shopify_app", "Shopify App Store listing", "software", 8, marketplaces.shopify_app),
    Definition("product_page", "Product page text", "store", 4, product_pages.product_page),
    Definition("product_data", "Product structured data", "store", 5, product_pages.product_data),
    Definition("reviews", "Product reviews", "store", 6, product_pages.reviews),
    Definition("catalog", "Catalog details", "store", 8, storefront.catalog),
    Definition("policies", "Shipping and return policies", "store", 9, storefront.policies),
    Definition("agent_commerce", "Checkout for shopping agents", "store", 16, storefront.agent_commerce),
    Definition("agent_guide", "Guide for shopping agents", "store", 18, storefront.agent_guide),
)
SOFTWARE_ONLY = frozenset(check.id for check in CHECKS if check.only_for == "software")
# What heads a check's fix. Its title says what a pass means, and so cannot.
ACTIONS = {
    "reachable": "Let assistants reach your site",
    "fast": "Speed up the homepage",
    "no_javascript": "Make the homepage readable without JavaScript",
    "ai_crawlers": "Let AI crawlers in",
    "llms_txt": "Publish a complete llms.txt",
    "sitemap": "Publish a working sitemap",
    "description": "Describe yourself in the homepage’s metadata",
    "structured_data": "Add valid structured data to the homepage",
    "docs": "Publish docs that anyone can read",
    "install_snippet": "Show how to install it",
    "pricing": "Publish your prices in full",
    "before_signup": "Let people try it before they sign up",
    "mcp_server": "List an MCP server",
    "api_spec": "Publish an OpenAPI description",
    "npm_package": "Offer a current npm package",
    "github": "Keep an active GitHub repository",
    "context7": "Get your docs into Context7",
    "wordpress_rank": "Be found in the WordPress directory",
    "shopify_app": "Be found in the Shopify App Store",
    "product_page": "Put product details in the HTML",
    "product_data": "Complete your products’ structured data",
    "reviews": "Put reviews in the HTML",
    "catalog": "Fill the gaps in your catalog",
    "policies": "Publish your shipping and return terms",
    "agent_commerce": "Let shopping agents check out",
    "agent_guide": "Write a guide for shopping agents",
}
