<?xml version="1.0" encoding="utf-8"?>
{% if parts %}<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{% for part in parts %}
<sitemap><loc>{{ site }}/sitemap-{{ part }}.xml</loc></sitemap>{% endfor %}
</sitemapindex>{% else %}<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{% for path, changed in pages %}
<url><loc>{{ site }}{{ path }}</loc>{% if changed %}<lastmod>{{ changed }}</lastmod>{% endif %}</url>{% endfor %}
</urlset>{% endif %}
