"""The words that talk itself adds to a text, such as "dot" and "failed", in each language that it has them in."""

from collections.abc import Mapping
from functools import cache

from talk.text.languages import language_code

LANGUAGES = ("en", "es", "de", "fr", "it", "pt", "uk")
# One phrase a line, in the order of `LANGUAGES`.
_PHRASES = """
a code block|un bloque de código|ein Codeblock|un bloc de code|un blocco di codice|um bloco de código|блок коду
a table|una tabla|eine Tabelle|un tableau|una tabella|uma tabela|таблиця
rows left out|filas omitidas|ausgelassene Zeilen|lignes omises|righe omesse|linhas omitidas|пропущено рядків
the rest is left out|se omite el resto|der Rest wird ausgelassen|le reste est omis|il resto è omesso|\
o resto foi omitido|решту пропущено
a long string|una cadena larga|eine lange Zeichenkette|une longue chaîne|una stringa lunga|uma sequência longa|\
довгий рядок
text in another script|texto en otra escritura|Text in anderer Schrift|du texte dans une autre écriture|\
testo in un'altra scrittura|texto em outra escrita|текст іншим письмом
a link to|un enlace a|ein Link zu|un lien vers|un link a|um link para|посилання на
crossed out|tachado|durchgestrichen|barré|cancellato|riscado|закреслено
now|ahora|jetzt|maintenant|ora|agora|тепер
then|luego|dann|puis|poi|depois|потім
in|en|in|dans|in|em|у
of|de|von|de|di|de|від
to|a|zu|vers|a|para|до
from|desde|von|depuis|da|de|з
to and from|hacia y desde|zu und von|vers et depuis|da e verso|de e para|до та з
line|línea|Zeile|ligne|riga|linha|рядок
column|columna|Spalte|colonne|colonna|coluna|стовпець
port|puerto|Port|port|porta|porta|порт
version|versión|Version|version|versione|versão|версія
number|número|Nummer|numéro|numero|número|номер
home|home|Home|home|home|home|домашня тека
in camel case|en camel case|in Camel Case|en camel case|in camel case|em camel case|у верблюжому регістрі
capitalized|con mayúscula|großgeschrieben|avec majuscule|con la maiuscola|com maiúscula|з великої літери
in capitals|en mayúsculas|in Großbuchstaben|en majuscules|in maiuscolo|em maiúsculas|великими літерами
passed|superado|bestanden|réussi|superato|passou|пройдено
failed|fallido|fehlgeschlagen|échec|fallito|falhou|не пройдено
warning|aviso|Warnung|avertissement|avviso|aviso|попередження
done|hecho|erledigt|fait|fatto|feito|зроблено
to do|por hacer|offen|à faire|da fare|a fazer|треба зробити
OK|bien|okay|OK|OK|OK|гаразд
yes|sí|ja|oui|sì|sim|так
no|no|nein|non|no|não|ні
in progress|en curso|in Arbeit|en cours|in corso|em andamento|у процесі
pending|pendiente|ausstehend|en attente|in attesa|pendente|очікує
skipped|omitido|übersprungen|ignoré|saltato|ignorado|пропущено
blocked|bloqueado|blockiert|bloqué|bloccato|bloqueado|заблоковано
unknown|desconocido|unbekannt|inconnu|sconosciuto|desconhecido|невідомо
important|importante|wichtig|important|importante|importante|важливо
red|rojo|rot|rouge|rosso|vermelho|червоний
orange|naranja|orange|orange|arancione|laranja|помаранчевий
yellow|amarillo|gelb|jaune|giallo|amarelo|жовтий
green|verde|grün|vert|verde|verde|зелений
thumbs up|pulgar arriba|Daumen hoch|pouce levé|pollice in su|polegar para cima|схвалено
thumbs down|pulgar abajo|Daumen runter|pouce baissé|pollice in giù|polegar para baixo|не схвалено
up|arriba|hoch|en hausse|su|para cima|вгору
down|abajo|runter|en baisse|giù|para baixo|вниз
stars|estrellas|Sterne|étoiles|stelle|estrelas|зірок
dot|punto|Punkt|point|punto|ponto|крапка
point|punto|Punkt|point|punto|ponto|крапка
slash|barra|Schrägstrich|slash|barra|barra|слеш
backslash|barra invertida|Backslash|antislash|barra rovesciata|barra invertida|зворотний слеш
dash|guion|minus|tiret|trattino|traço|дефіс
hyphen|guion|Bindestrich|trait d'union|trattino|hífen|дефіс
underscore|guion bajo|Unterstrich|tiret bas|trattino basso|sublinhado|підкреслення
at|arroba|at|arobase|chiocciola|arroba|равлик
star|asterisco|Stern|étoile|asterisco|asterisco|зірочка
pipe|barra vertical|Pipe|barre verticale|barra verticale|barra vertical|вертикальна риска
ampersand|ampersand|Und-Zeichen|esperluette|e commerciale|e comercial|амперсанд
caret|circunflejo|Zirkumflex|circonflexe|circonflesso|circunflexo|циркумфлекс
tilde|virgulilla|Tilde|tilde|tilde|til|тильда
dollar|dólar|Dollar|dollar|dollaro|cifrão|долар
colon|dos puntos|Doppelpunkt|deux-points|due punti|dois pontos|двокрапка
bang|exclamación|Ausrufezeichen|point d'exclamation|punto esclamativo|exclamação|знак оклику
question mark|interrogación|Fragezeichen|point d'interrogation|punto interrogativo|interrogação|знак питання
arrow|flecha|Pfeil|flèche|freccia|seta|стрілка
open paren|abre paréntesis|Klammer auf|ouvrez la parenthèse|aperta parentesi|abre parêntese|дужка
close paren|cierra paréntesis|Klammer zu|fermez la parenthèse|chiusa parentesi|fecha parêntese|кінець дужки
empty brackets|corchetes vacíos|leere eckige Klammern|crochets vides|quadre vuote|colchetes vazios|порожній список
empty braces|llaves vacías|leere geschweifte Klammern|accolades vides|graffe vuote|chaves vazias|порожні дужки
empty string|cadena vacía|leere Zeichenkette|chaîne vide|stringa vuota|texto vazio|порожній рядок
double|doble|doppelt|double|doppio|duplo|подвійне
triple|triple|dreifach|triple|triplo|triplo|потрійне
plus|más|plus|plus|più|mais|плюс
minus|menos|minus|moins|meno|menos|мінус
times|por|mal|fois|per|vezes|помножити на
divided by|entre|geteilt durch|divisé par|diviso|dividido por|поділити на
modulo|módulo|modulo|modulo|modulo|módulo|за модулем
squared|al cuadrado|zum Quadrat|au carré|al quadrato|ao quadrado|у квадраті
cubed|al cubo|hoch drei|au cube|al cubo|ao cubo|у кубі
to the power of|elevado a|hoch|puissance|elevato a|elevado a|у степені
equals|igual a|gleich|égale|uguale a|igual a|дорівнює
not equal to|distinto de|ungleich|différent de|diverso da|diferente de|не дорівнює
strictly|estrictamente|strikt|strictement|strettamente|estritamente|строго
less than|menor que|kleiner als|inférieur à|minore di|menor que|менше за
greater than|mayor que|größer als|supérieur à|maggiore di|maior que|більше за
at most|como máximo|höchstens|au plus|al massimo|no máximo|щонайбільше
at least|como mínimo|mindestens|au moins|almeno|no mínimo|щонайменше
about|aproximadamente|etwa|environ|circa|cerca de|приблизно
and|y|und|et|e|e|і
or|o|oder|ou|o|ou|або
not|no|nicht|non|non|não|не
returns|devuelve|liefert|renvoie|restituisce|retorna|повертає
into|hacia|nach|dans|in|para|у
appended to|añadido a|angehängt an|ajouté à|aggiunto a|anexado a|дописати до
"""


@cache
def added_words(language: str) -> Mapping[str, str]:
    """Returns the words that talk adds in this language, keyed by their English. English is also the fallback."""
    code = language_code(language)
    column = LANGUAGES.index(code) if code in LANGUAGES else 0
    rows = [line.split("|") for line in _PHRASES.strip().splitlines()]
    return {row[0]: row[column] for row in rows}
