<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="en">
  <id>{{ address }}</id>
  <title>{{ title }}</title>
  <subtitle>{{ subtitle }}</subtitle>
  <link rel="self" type="application/atom+xml" href="{{ address }}"/>
  <link rel="alternate" type="text/html" href="{{ page }}"/>
  <updated>{{ updated.isoformat }}</updated>
  <author><name>{{ author }}</name></author>
  <rights>{{ rights }}</rights>{% for entry in entries %}
  <entry>
    <id>{{ entry.page }}</id>
    <title>{{ entry.title }}</title>
    <link rel="alternate" type="text/html" href="{{ entry.page }}"/>
    <link rel="alternate" type="application/json" href="{{ entry.page|slice:':-1' }}.json"/>
    <published>{{ entry.published.isoformat }}</published>
    <updated>{{ entry.published.isoformat }}</updated>
    <summary>{{ entry.summary }}</summary>
  </entry>{% endfor %}
</feed>
