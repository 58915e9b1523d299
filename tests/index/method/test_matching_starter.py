"""The matcher with the starter rosters, on made-up answers in the styles that assistants and scraped pages use.

The cases are model-labelled, and most were written from the method alone, without reading the matcher.
"""

from functools import cache

import pytest

from index.files.catalog import read_catalog, starter_files
from index.method.matching import BrandRules, Matcher

ON, WELLNESS, HERO = "On Running", "Wellness Pet Food", "Hero Cosmetics"
BLOOM, HUM, GIRLFRIEND = "Bloom Nutrition", "HUM Nutrition", "Girlfriend Collective"
YOUTH, MATERIAL, PATTERN = "Youth to the People", "Material Kitchen", "Pattern Beauty"

MENTIONS = {
    "sneakers": [
        ("- **On** – Swiss-made, with a firm ride\n- **Hoka** – very plush", [ON, "Hoka"]),
        ("### On vs. Hoka: Which Is Better for Nurses?", [ON, "Hoka"]),
        ("Hoka vs. On comes down to how soft you like it.", ["Hoka", ON]),
        ("| Brand | Feel |\n|---|---|\n| On | Firm |\n| Brooks | Balanced |", [ON, "Brooks"]),
        ("Nurses tend to like shoes from On because they are light.", [ON]),
        ("On's foam is firmer than most.", [ON]),
        ("Popular picks: Brooks, ASICS, On, and New Balance.", ["Brooks", "ASICS", ON, "New Balance"]),
        ("**Best for travel:** On Cloud 6", [ON]),
        ("If you like the look (On, Veja), size up.", [ON, "Veja"]),
        ("On makes lighter shoes, but Hoka has more cushion.", [ON, "Hoka"]),
        ("## 3. On\nA Swiss brand with hollow pods.\n\n## 4. Altra\nZero drop.", [ON, "Altra"]),
        ("The PUMA Velocity Nitro 3 and HOKA Clifton 10 are safe bets.", ["Puma", "Hoka"]),
        ("Best ForHoka Bondi 9Max cushionSaucony Triumph", ["Hoka", "Saucony"]),
        ("My Hokas wore out faster than my Sauconys.", ["Hoka", "Saucony"]),
        ("Hoka/On/Brooks all sell wide sizes.", ["Hoka", ON, "Brooks"]),
        ("おすすめはNikeとOnです。", ["Nike", ON]),
        ("Try the On Cloudeclipse if you land on your heel.", [ON]),
        ("**New Balance** has the most widths.", ["New Balance"]),
        ("New Balance offers 2E and 4E widths.", ["New Balance"]),
        ("### Best Overall: New Balance 990v6", ["New Balance"]),
        ("Common Projects Achilles Low is the benchmark.", ["Common Projects"]),
        ('products{"selections":[["turn0product1","Kizik Athens 2"]],"tags":["Hands-free"]}', ["Kizik"]),
        ("### Women's New Balance 860v14", ["New Balance"]),
        ("## Why New Balance Wins for Wide Feet", ["New Balance"]),
        ("**Best Budget New Balance Shoe:** the 680", ["New Balance"]),
        (
            "1. **Hoka Bondi 9**\n2. **On Roger Pro**\n3. **Brooks Ghost 17**",
            ["Hoka", "On Running", "Brooks"],
        ),
        ("**1. Hoka** – soft\n\n**2. On** – firm", ["Hoka", "On Running"]),
        ("Hoka Bondi 9$165.00Saucony Ride 18$140.00", ["Hoka", "Saucony"]),
        ("### Best On Running Shoes for Walking", ["On Running"]),
    ],
    "pet-food": [
        (
            "*   **Wellness:** Known for natural recipes.\n*   **Orijen:** High in protein.",
            [WELLNESS, "Orijen"],
        ),
        ("Brands such as Wellness and Merrick cost more.", [WELLNESS, "Merrick"]),
        ("2. Wellness Large Breed Puppy Deboned Chicken[1][3]", [WELLNESS]),
        ("Wellness offers a limited-ingredient line.", [WELLNESS]),
        ("Taste Of The Wild High Prairie is a good value.", ["Taste of the Wild"]),
        ("Hills Science Diet and Stella and Chewys are both sold there.", ["Hill's", "Stella & Chewy's"]),
        ("**Open Farm** – humanely raised, with traceable ingredients", ["Open Farm"]),
        ("Open Farm is the most transparent about sourcing.", ["Open Farm"]),
        ("Natural Balance L.I.D. Salmon & Sweet Potato has no chicken.", ["Natural Balance"]),
        ("For air-dried food, Sundays is the easiest to store.", ["Sundays for Dogs"]),
        ("Ollie vs The Farmer’s Dog vs Nom Nom", ["Ollie", "The Farmer's Dog", "Nom Nom"]),
        ("Purina® Pro Plan® Sport 30/20\nChewy\n+2", ["Purina"]),
        ("* **Wellness Signature Selects Flaked Tuna** is low in carbs.", ["Wellness Pet Food"]),
        ("Wellness is a mid-priced brand sold at most pet stores.", ["Wellness Pet Food"]),
        ("### Top Pick: Open Farm Grass-Fed Beef", ["Open Farm"]),
        ("**Editor's Pick Open Farm Homestead Turkey**", ["Open Farm"]),
    ],
    "skincare": [
        ("The patches from Hero are the thinnest.", [HERO]),
        ("- **Hero Rescue Balm** calms redness", [HERO]),
        ("Starface vs. Hero: one is cute and one is invisible.", ["Starface", HERO]),
        ("Youth To The People Superfood Cleanser is gentle.", [YOUTH]),
        ("For a teen, the Bubble cleanser is enough.", ["Bubble"]),
        ("Use the Ordinary Niacinamide 10% at night.", ["The Ordinary"]),
        ("La Roche Posay or Avene are good for rosacea.", ["La Roche-Posay", "Avène"]),
        ('entity["brand","Supergoop!","sunscreen brand"] leaves no cast.', ["Supergoop"]),
        ("See [CeraVe PM](https://example.com/olay-vs-cerave).", ["CeraVe"]),
        ("2. **Hero Force Shield Gel** — $13", ["Hero Cosmetics"]),
    ],
    "supplements": [
        ("AG1 vs. Bloom: the second is cheaper.", ["AG1", BLOOM]),
        ("HUM Flatter Me helps with bloating.", [HUM]),
        ("Hum Nutrition and Gaia both publish test results.", [HUM, "Gaia Herbs"]),
        ("Sports Research Triple Strength Omega-3 is IFOS certified.", ["Sports Research"]),
        ("- Life Extension Two-Per-Day\n- Thorne Basic Nutrients", ["Life Extension", "Thorne"]),
        ("Liquid IV has more sugar than LMNT.", ["Liquid I.V.", "LMNT"]),
        ("Gruns and Olly are gummies.", ["Grüns", "OLLY"]),
        ("**Optimum Nutrition (ON)**: the usual first tub", ["Optimum Nutrition"]),
        ("Garden Of Life makes an organic one.", ["Garden of Life"]),
        ("## Is Sports Research Worth It?", ["Sports Research"]),
        ("Thorne, Life Extension & Jarrow all use it.", ["Thorne", "Life Extension", "Jarrow Formulas"]),
    ],
    "luggage": [
        ("Away is the best known of the newer brands.", ["Away"]),
        ("Away The Carry-On is heavier than the rest.", ["Away"]),
        ("July Carry On Light", ["July"]),
        ("### Away vs. Monos vs. July", ["Away", "Monos", "July"]),
        ("The July Carry On has an ejectable battery.", ["July"]),
        ("1. **July Carry On Light** – 3.9 lb", ["July"]),
        ("July, an Australian brand, offers a lifetime warranty.", ["July"]),
        ("July's wheels are the quietest.", ["July"]),
        ("**Away The Bigger Carry-On** ($295)", ["Away"]),
        ("The AWAY carry-on and BEIS weekender pair well.", ["Away", "Béis"]),
        ("| Brand | Weight |\n|:--|--:|\n| July | 7.4 lb |\n| Monos | 7.0 lb |", ["July", "Monos"]),
        ("Briggs and Riley repairs airline damage.", ["Briggs & Riley"]),
        ("If you want custom colors, go with Roam.", ["Roam"]),
        ("Peak Design Travel Backpack 45L: best for cameras", ["Peak Design"]),
        ("- **Away Large Flex** – expands 2 inches", ["Away"]),
        ("Monos ($275) and July ($295) are close in price.", ["Monos", "July"]),
        ("**Best Lightweight: July Carry On Light**", ["July"]),
    ],
    "mens-grooming": [
        ("The Supply SE is easy for beginners.", ["Supply"]),
        ("* **Supply Single Edge Pro:** adjustable, with injector blades", ["Supply"]),
        ("Henson and Supply both make safety razors.", ["Henson Shaving", "Supply"]),
        ("Dr Squatch, Harrys and Native are at most stores.", ["Dr. Squatch", "Harry's", "Native"]),
        ("Jack Black Beard Lube is clear, so you can see edges.", ["Jack Black"]),
    ],
    "activewear": [
        ("For recycled fabric, Girlfriend goes up to 6XL.", [GIRLFRIEND]),
        ("- **Girlfriend Compressive High-Rise Legging**", [GIRLFRIEND]),
        ("Universal Standard carries sizes 00 to 40.", ["Universal Standard"]),
        ("**Beyond Yoga** — softest fabric\n\n**Vuori** — best joggers", ["Beyond Yoga", "Vuori"]),
        ("Ten Thousand Interval Short is made for lifting.", ["Ten Thousand"]),
        ("lululemon, ALO and Outdoor Voices cost more.", ["Lululemon", "Alo Yoga", "Outdoor Voices"]),
    ],
    "bedding": [
        ("Slip makes the best-known one, and Blissy is close.", ["Slip", "Blissy"]),
        ("Target's Casaluna linen is the budget pick.", ["Casaluna"]),
        ("Boll + Branch or LL Bean percale will last.", ["Boll & Branch", "L.L.Bean"]),
        ("### Best Splurge: Slip Pure Silk Pillowcase", ["Slip"]),
    ],
    "cookware": [
        ("The coated pan from Material has a copper core.", [MATERIAL]),
        ("All-Clad vs. Made In vs. Misen", ["All-Clad", "Made In", "Misen"]),
        (
            "| Feature | Misen | Material | Caraway |\n|---|---|---|---|\n| Price | $99 | $105 | $95 |",
            ["Misen", "Material Kitchen", "Caraway"],
        ),
    ],
    "coffee": [
        ("For flavored coffee, Bones is the favorite.", ["Bones Coffee"]),
        ("- **Purity** (tested for mold)\n- **Lifeboost** (low acid)", ["Purity Coffee", "Lifeboost"]),
        ("Counter Culture Hologram works for espresso.", ["Counter Culture"]),
        ("Nespresso sells its own recycling bags.", ["Nespresso"]),
        ("3. **Bones Highland Grog** tastes of butterscotch", ["Bones Coffee"]),
    ],
    "haircare": [
        ("Pattern by Tracee Ellis Ross is made for coils.", [PATTERN]),
        ("3. **Living Proof Perfect Hair Day** leaves no residue", ["Living Proof"]),
    ],
}

LOOKALIKES = {
    "sneakers": [
        ("On the other hand, a firmer shoe lasts longer.", []),
        ("## What to Wear On Long Shifts", []),
        ("**Best Slip-On:** Kizik Athens", ["Kizik"]),
        ("### On a Budget\nLook at last year's models.", []),
        ("- **On Sale:** last season's colors", []),
        ("On Amazon, prices change daily.", []),
        ("On Reddit, nurses praise Hoka.", ["Hoka"]),
        ("On Hoka's website you can filter by width.", ["Hoka"]),
        ("| Feature | On Road | On Trail |\n|---|---|---|\n| Grip | Good | Fair |", []),
        ("**Easy On, Easy Off:** no laces to tie", []),
        ("Tips On Running In The Rain", []),
        ("It depends on running form and on cloud cover.", []),
        ("You may need to find a new balance between cushion and feel.", []),
        ("On Black Friday these drop to $90.", []),
        ("Skechers Hands Free Slip-ins: Step On In", ["Skechers"]),
        ("**Try Them On** before you buy.", []),
        ("On average, foam lasts 400 miles. On concrete, less.", []),
        ("Pick a wide toe box.\nNike\n+3\nThen check the heel.", []),
        ("Go up half a size ([Brooks](https://example.com/fit)).", []),
        ("Pick a stable shoe.\n\n**Sources**\n- [Saucony fit guide](https://example.com/a)\n- Hoka blog", []),
        ("Order at www.allbirds.com/sale or write to help@veja.com.", []),
        ("![Adidas Samba in white](https://example.com/s.png)", []),
        ("If you're keen on trails, most vans fit a bike.", []),
        ("- On pavement: Brooks Ghost\n- On trails: Altra Lone Peak", ["Brooks", "Altra"]),
        ("- Hoka Clifton\n- Brooks Ghost\n- On Sale: older models", ["Hoka", "Brooks"]),
        ("- **On Wet Pavement:** choose rubber soles", []),
    ],
    "pet-food": [
        ("### Health and Wellness Benefits", []),
        ("Book a Wellness Exam once a year.", []),
        ("Wellness exams catch weight gain early.", []),
        ("**Digestive Wellness:** look for added probiotics.", []),
        ("- **Wellness Plans:** some clinics include food discounts.", []),
        ("Ask about Banfield's Optimum Wellness Plan.", []),
        ("Wellness is about more than food.", []),
        ("According to the Pet Wellness Institute, most cats are overweight.", []),
        ("Many owners batch-cook on Sundays.", []),
        ("Deliveries arrive Saturdays and Sundays.", []),
        ("The hens are raised on an open farm.", []),
        ("Natural balance matters more than any one ingredient.", []),
        ("Cats have a primal instinct to hunt.", []),
        ("| Goal | Pick |\n|---|---|\n| General Wellness | Iams |", ["Iams"]),
        ("## Overall Wellness\nFeed twice a day.", []),
        ("* **Wellness Exam Costs:** about $60 a visit", []),
        ("Wellness is a priority for most owners.", []),
    ],
    "skincare": [
        ("**Hero Ingredient:** niacinamide", []),
        ("Azelaic acid is the unsung hero here.", []),
        ("### The Budget Hero: Vanicream", ["Vanicream"]),
        ("- **Hydration Hero** – hyaluronic acid", []),
        ("Hero status goes to plain petrolatum.", []),
        ("Nothing out of the ordinary should sting.", []),
        ("A dermatologist in Rhode Island suggests a bubble bath less often.", []),
        ("| Product | Hero Active |\n|---|---|\n| Differin | Adapalene |", ["Differin"]),
        ("- **Hero Active Ingredients:** retinol and peptides", []),
    ],
    "supplements": [
        ("Recent sports research supports 5 grams a day.", []),
        ("Sports research shows that creatine is safe.", []),
        ("No pill is proven for life extension.", []),
        ("Aim for optimum nutrition from food first.", []),
        ("Gelatin is graded by its Bloom strength.", []),
        ("Avoid spirulina harvested during an algae bloom.", []),
        ("Dr. Rachel Bloom, a dietitian, suggests glycinate.", []),
        ("### Your Morning Ritual\nTake it with food.", []),
        ("**Pumpkin Seed Protein** is another option.", []),
        ("Life expectancy is not the point. Extension of healthy years is.", []),
        ("It is the gold standard whey for most lifters.", []),
        ("## What Sports Research Says About Creatine", []),
    ],
    "luggage": [
        ("Prices were checked in July.", []),
        ("As of July 2026, the limit is 22 inches.", []),
        ("July is the busiest month to fly.", []),
        ("The best sales come in May, July, and November.", []),
        ("Updated: July 14", []),
        ("Look for Fourth of July deals on Samsonite.", ["Samsonite"]),
        ("Prime Day (July) has the lowest prices.", []),
        ("Wait for the July sales.", []),
        ("### Best for a Weekend Away", []),
        ("**Stow-Away Straps:** tuck in for the overhead bin", []),
        ("Away from cobblestones, spinners are easier.", []),
        ("## Free to Roam: Backpacks for Europe", []),
        ("Aer Lingus allows 10 kg.", []),
        ("Last July's price was lower.", []),
        ("Travel peaks from June through July.", []),
        ("- **Away From Home Tips:** pack light", []),
        ("Book a July trip early.", []),
        ("- **July Fourth Sales:** up to 30% off", []),
    ],
    "mens-grooming": [
        ("Supply is limited, so order early.", []),
        ("**3-Month Supply:** $45", []),
        ("You can find it at Sally Beauty Supply.", []),
        ("| Plan | Supply | Price |\n|---|---|---|\n| Rogaine | 90 days | $50 |", ["Rogaine"]),
        ("A loud trimmer sounds like a lawn mower.", []),
        ("Supply and demand set blade prices.", []),
        ("- **Supply Chain Delays:** some blades ship late", []),
    ],
    "activewear": [
        ("There is no universal standard for sizing.", []),
        ("### Gifts for Your Girlfriend", []),
        ("They work well beyond yoga class.", []),
        ("Beyond yoga, they are good for travel.", []),
        ("Ten thousand steps a day wears out socks.", []),
    ],
    "bedding": [
        ("Target sells cheap percale too.", []),
        ("Slip the insert into the cover.", []),
        ("**No-Slip Corners** hold the sheet down.", []),
    ],
    "cookware": [
        ("- **Material:** 5-ply stainless\n- **Weight:** 3 lb", []),
        ("| Brand | Material | Price |\n|---|---|---|\n| Lodge | Cast iron | $25 |", ["Lodge"]),
        ("Ten inches is the Goldilocks middle ground.", []),
        ("A 10-inch pan is the Goldilocks pick for two people.", []),
        ("Made in Tennessee since 1896.", []),
        ("Smithey\nMaterial: cast iron\nPrice: $210", ["Smithey"]),
        (
            "**Lodge Classic**\n\n**Material:** cast iron\n\n**Misen Skillet**\n\n**Material:** steel",
            ["Lodge", "Misen"],
        ),
        ("1. **Material Build Quality:** look for five layers", []),
        ("| Material | Best brand |\n|---|---|\n| Cast iron | Lodge |", ["Lodge"]),
        ("Misen: 5-ply\nMaterial: stainless steel\nPrice: $99\nWarranty: lifetime", ["Misen"]),
    ],
    "coffee": [
        ("These Nespresso-compatible pods are compostable.", []),
        ("**Purity:** look for mold testing.\n**Freshness:** check the roast date.", []),
        ("Beans grow best near the Equator.", []),
        ("### A Bare-Bones Setup", []),
        ("- **Purity Testing Standards:** ask for lab reports", []),
    ],
    "haircare": [
        ("### Know Your Curl Pattern", []),
        ("She is living proof that bleach can be repaired.", []),
    ],
}

# A reader would see a brand here, but with nothing else in the answer the strict rule has no evidence.
KNOWN_MISSES = [
    ("sneakers", "1. **On Roger Advantage** — a clean tennis look", [ON]),
    ("pet-food", "| **Wellness** | $2.80/lb | Grain-inclusive |", [WELLNESS]),
    ("supplements", "**4. Bloom** — best tasting", [BLOOM]),
    ("supplements", "Bloom is popular on TikTok but lists no doses.", [BLOOM]),
    ("cookware", "**Goldilocks** – tri-ply at half the price", ["Goldilocks"]),
    ("sneakers", "Runner-Up: On The Roger Clubhouse", ["On Running"]),
]


@cache
def matcher_for(industry):
    catalog = read_catalog([path for path in starter_files() if path.stem == industry])
    return Matcher(BrandRules(brand.name, brand.names(), brand.exceptions) for brand in catalog.brands)


def flattened(cases):
    return [(industry, text, named) for industry, pairs in cases.items() for text, named in pairs]


@pytest.mark.parametrize(("industry", "text", "named"), flattened(MENTIONS))
def test_a_brand_counts_however_an_answer_lays_it_out(industry, text, named):
    assert [match.brand for match in matcher_for(industry).mentions(text)] == named


@pytest.mark.parametrize(("industry", "text", "named"), flattened(LOOKALIKES))
def test_a_word_that_only_looks_like_a_brand_does_not_count(industry, text, named):
    assert [match.brand for match in matcher_for(industry).mentions(text)] == named


@pytest.mark.parametrize(("industry", "text", "named"), KNOWN_MISSES)
def test_a_known_miss_counts_once_the_answer_gives_evidence(industry, text, named):
    matcher = matcher_for(industry)
    assert matcher.mentions(text) == []
    with_evidence = f"{text}\n\nMost people pick {named[0].split()[0]} for the price."
    assert [match.brand for match in matcher.mentions(with_evidence)] == named
