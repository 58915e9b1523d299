from typing import Any

from django.db import migrations

# Starting values only: staff edit the rows. Each is a name, its hosts and its packages.
SUPPORTING = [
    ("Supabase", "supabase.co", "@supabase/*"),
    ("Firebase", "firebaseio.com firebaseapp.com", "firebase firebase-admin"),
    ("Amazon Web Services", "", "aws-sdk @aws-sdk/*"),
    ("Vercel’s storage", "", "@vercel/kv @vercel/blob @vercel/postgres"),
    ("Upstash", "upstash.io", "@upstash/*"),
    ("Database clients", "", "pg mysql2 mongodb mongoose redis better-sqlite3 prisma @prisma/* drizzle-orm"),
    (
        "Server libraries",
        "",
        "express cors dotenv ws socket.io socket.io-client nodemailer fs path crypto http",
    ),
    ("Google Fonts", "fonts.googleapis.com fonts.gstatic.com", ""),
    (
        "Styles and icons",
        "cdn.tailwindcss.com",
        "tailwindcss @tailwindcss/* bootstrap lucide-react react-icons clsx",
    ),
    ("Browser libraries", "code.jquery.com", "jquery axios zod uuid nanoid date-fns prop-types typescript"),
]
# A name, and how it shows in code.
PLATFORM = [
    ("Shopify’s newsletter form", "form 'customer'"),
    ("Shopify’s contact form", "form 'contact'"),
    ("Shopify’s search", "routes.search_url\nroutes.predictive_search_url"),
    ("Shopify’s recommendations", "routes.product_recommendations_url"),
    ("Shopify Inbox", "shopify://apps/inbox/"),
    ("WordPress’s comments", "comment_form(\ncomments_template("),
    ("WordPress’s search", "get_search_form("),
]


def add_signatures(apps: Any, schema_editor: Any) -> None:
    signatures = apps.get_model("coding", "Signature").objects
    for name, hosts, packages in SUPPORTING:
        lines = {"hosts": hosts.replace(" ", "\n"), "packages": packages.replace(" ", "\n")}
        signatures.get_or_create(name=name, defaults={"role": "supporting", **lines})
    for name, attributes in PLATFORM:
        signatures.get_or_create(name=name, defaults={"role": "platform", "attributes": attributes})


class Migration(migrations.Migration):
    dependencies = [("coding", "0001_initial")]
    operations = [migrations.RunPython(add_signatures, migrations.RunPython.noop)]
