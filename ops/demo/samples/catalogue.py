"""The invented companies, and what they sell. No name gives its category away."""

from dataclasses import dataclass

# Category | unit | usual price | German name | English name | German sub-line | English sub-line
_ITEMS = """
hardware|piece|1249|Notebook Veltra 14 Pro|Veltra 14 Pro laptop|16 GB RAM, 512 GB SSD|16 GB RAM, 512 GB SSD
hardware|piece|329|Monitor Lumio 27 Zoll|Lumio 27-inch monitor|\
2560 x 1440, höhenverstellbar|2560 x 1440, tilting
hardware|piece|189|Dockingstation USB-C mit zwei DisplayPort-Ausgängen und 100 W Netzteil|\
USB-C docking station with two DisplayPort outputs and a 100 W power supply||
hardware|piece|4380|Rackserver Korvan R240|Korvan R240 rack server|\
Seriennr. auf dem Lieferschein|Serial no. on box
hardware|piece|612|Netzwerk-Switch 24 Ports PoE|24-port PoE network switch||
hardware|piece|49|Tastatur und Maus, kabellos|Wireless keyboard and mouse||
hardware|piece|138|SSD 2 TB NVMe|2 TB NVMe SSD|5 Jahre Garantie|5-year warranty
hardware|piece|468|Farblaserdrucker Printa C410 mit Duplexeinheit und zweitem Papierfach|\
Printa C410 colour laser printer with duplex unit and second paper tray||
hardware|piece|156|WLAN-Access-Point AX3000|AX3000 wireless access point|\
inkl. Deckenhalterung|incl. ceiling mount
hardware|piece|94|Arbeitsspeicher 32 GB DDR5|32 GB DDR5 memory module||
hardware|piece|785|Unterbrechungsfreie Stromversorgung 1500 VA|Uninterruptible power supply 1500 VA||
hardware|piece|86|Headset mit Geräuschunterdrückung|Noise-cancelling headset||
software|licence|149|Büropaket Scriva, Jahreslizenz|Scriva office suite, annual licence|je Benutzer|per user
software|licence|38|Virenschutz für Notebooks|Antivirus for laptops|Laufzeit 12 Monate|Term: 12 months
software|licence|890|Server-Betriebssystem Korvan OS 12|Korvan OS 12 server operating system||
software|licence|540|Datensicherung Arkiva Business für virtuelle Maschinen, Verlängerung um ein Jahr|\
Arkiva Business backup for virtual machines, renewal for one year||
software|licence|1680|CAD-Programm Linea 3D|Linea 3D CAD program|Lizenzschlüssel per E-Mail|Key sent by e-mail
software|licence|24|Passwortmanager Team|Team password manager||
service|hour|115|Einrichtung der Arbeitsplätze vor Ort|On-site setup of workstations||
service|hour|98|Fernwartung|Remote support|laut Tätigkeitsnachweis|as per time sheet
service|day|1150|Schulung IT-Sicherheit|IT security training|bis zu 12 Teilnehmende|up to 12 participants
service|hour|125|Umzug der Postfächer auf den neuen Server einschließlich Test und Dokumentation|\
Migration of mailboxes to the new server, including tests and documentation||
service|month|240|Wartungsvertrag Drucker|Printer maintenance plan|\
Reaktionszeit 8 Stunden|Response within 8 hours
office|pack|5|Kopierpapier A4, 80 g, 500 Blatt|Copy paper, 80 gsm, 500 sheets|\
chlorfrei gebleicht|chlorine-free
office|piece|3|Ordner 80 mm, blau|Lever arch file 80 mm, blue||
office|piece|389|Bürodrehstuhl Sedia mit Armlehnen, Kopfstütze und Rollen für harte Böden|\
Sedia swivel chair with armrests, headrest and castors for hard floors|Bezug anthrazit|Charcoal fabric
office|piece|649|Schreibtisch 160 x 80 cm|Desk 160 x 80 cm|elektrisch höhenverstellbar|height-adjustable
office|pack|12|Kugelschreiber, 50er-Schachtel|Ballpoint pens, box of 50||
office|piece|118|Weißwandtafel 120 x 90 cm|Whiteboard 120 x 90 cm|\
mit Ablage und 4 Magneten|with tray and 4 magnets
office|pack|19|Versandtaschen C4 mit Fenster|C4 window envelopes||
office|piece|74|Schreibtischleuchte LED|LED desk lamp||
tools|pack|14|Sechskantschrauben M8 x 40, verzinkt|Hex bolts M8 x 40, zinc plated|Karton zu 200|Box of 200
tools|piece|219|Akku-Bohrschrauber 18 V|Cordless drill 18 V|mit 2 Akkus und Koffer|with 2 batteries and case
tools|piece|8|Rillenkugellager 6204|Deep groove ball bearing 6204||
tools|metre|6|Hydraulikschlauch DN 10|Hydraulic hose DN 10|bis 330 bar|up to 330 bar
tools|piece|1340|Werkstattwagen mit sieben Schubladen, Zentralverriegelung und Arbeitsplatte aus Buche|\
Workshop trolley with seven drawers, central locking and a beech worktop||
tools|pack|27|Schutzhandschuhe Größe 9|Safety gloves, size 9||
tools|piece|96|Drehmomentschlüssel 20-100 Nm|Torque wrench 20-100 Nm|mit Prüfzertifikat|with test certificate
tools|pack|31|Trennscheiben 125 mm|Cutting discs 125 mm||
advice|hour|180|Analyse der Lagerprozesse|Review of warehouse processes|\
Gespräche in 3 Werken|Interviews at 3 sites
advice|day|1650|Workshop mit der Geschäftsleitung zur Planung des zweiten Standorts|\
Workshop with the management board on planning the second site||
advice|hour|165|Projektleitung|Project management||
advice|hour|140|Übersetzung der Betriebsanleitung|Translation of the operating manual|2 Sprachen|2 languages
advice|hour|155|Vorbereitung des Qualitätsaudits|Preparation for the quality audit||
advice|hour|120|Gestaltung des Produktkatalogs|Design of the product catalogue|48 Seiten|48 pages
advice|month|450|Externer Datenschutzbeauftragter|External data protection officer||
"""

UNITS = {
    "piece": {"de": "Stk.", "en": "pcs"},
    "licence": {"de": "Lizenz", "en": "seats"},
    "hour": {"de": "Std.", "en": "hrs"},
    "day": {"de": "Tag", "en": "days"},
    "month": {"de": "Monat", "en": "months"},
    "pack": {"de": "Pack", "en": "packs"},
    "metre": {"de": "m", "en": "m"},
}


@dataclass(frozen=True)
class CatalogueItem:
    article: str
    category: str
    unit: str
    price: int
    name: dict[str, str]
    detail: dict[str, str]


@dataclass(frozen=True)
class Seller:
    slug: str
    name: str
    address: tuple[str, str]
    number_format: str
    categories: tuple[str, ...]
    colour: str


def _item(position: int, line: str) -> CatalogueItem:
    category, unit, price, name_de, name_en, detail_de, detail_en = line.split("|")
    names, details = {"de": name_de, "en": name_en}, {"de": detail_de, "en": detail_en}
    return CatalogueItem(f"A-{10400 + position * 137}", category, unit, int(price), names, details)


ITEMS = [_item(position, line) for position, line in enumerate(_ITEMS.strip().splitlines())]
IT = ("hardware", "software", "service")

ACME = Seller(
    "acme",
    "Acme IT-Systeme GmbH",
    ("Beispielallee 12", "12345 Musterstadt"),
    "RE-{year}-{n:04}",
    IT,
    "#1f4e8c",
)
FEDERKIEL = Seller(
    "federkiel",
    "Federkiel Bürobedarf KG",
    ("Papierweg 3", "23456 Beispielhausen"),
    "{n}/{year}",
    ("office",),
    "#8c3b1f",
)
NORDZAHN = Seller(
    "nordzahn",
    "Nordzahn Industriebedarf AG",
    ("Am Probehafen 88", "34567 Musterhaven"),
    "NZ{n:06}",
    ("tools",),
    "#3d5a45",
)
AMBOSS = Seller(
    "ambosswerk",
    "Ambosswerk Technik OHG",
    ("Schmiedegasse 5", "45678 Probedorf"),
    "70{n:05}",
    ("tools",),
    "#000000",
)
FIRNLICHT = Seller(
    "firnlicht",
    "Firnlicht Beratung AG",
    ("Musterstrasse 21", "CH-8999 Beispielikon"),
    "F-{n:05}",
    ("advice",),
    "#a3161b",
)
QUILLFIELD = Seller(
    "quillfield",
    "Quillfield Digital Ltd",
    ("7 Specimen Row", "Sampleton ZZ1 2AB, United Kingdom"),
    "INV-{n:05}",
    ("software", "advice"),
    "#5b3a8c",
)
BLUE_MESA = Seller(
    "blue-mesa",
    "Blue Mesa Supply Inc.",
    ("400 Example Drive", "Anytown, CO 80999, USA"),
    "BM-{n}",
    ("tools", "office"),
    "#14636e",
)

BUYER = ("Musterwerk Maschinenbau GmbH", "Fabrikstraße 1", "54321 Beispielburg")
