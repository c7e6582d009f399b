"""How contracts word each kind of clause, and the near misses that only look like one.

Patterns are matched against one sentence in lower case. " ~ " stands for a few words of anything,
and " ~~ " for a long stretch.
"""
# ruff: noqa: E501 (one pattern a line reads best)

import re
from dataclasses import dataclass
from functools import lru_cache

ENOUGH = 3  # the score at which a sentence is taken for the clause
HEADING = 2  # what a fitting heading adds


@dataclass(frozen=True)
class Wording:
    topic: str  # a sentence without this is not considered
    heading: str
    cues: dict[str, float]  # pattern → points
    title: str = "(?!)"  # a whole heading so plain that what follows it must be the clause

    def score(self, sentence: str) -> float:
        if not re.search(self.topic, sentence):
            return 0
        cues = {**self.cues, DEFINITION: -3}
        return sum(points for cue, points in cues.items() if _compiled(cue).search(sentence))


@lru_cache(maxsize=1024)
def _compiled(cue: str) -> re.Pattern[str]:
    return re.compile(cue.replace(" ~~ ", r".{0,300}?\b").replace(" ~ ", r".{0,70}?\b"))


DEFINITION = r"[\"”] (?:shall )?(?:means?|ha(?:s|ve) the meaning)\b|^whereas\b"
NOT = r"\b(?:(?:shall|will|may|must|can|agrees?|undertakes?|covenants?) ?not|neither|nor|no (?:party|right|event|power|authority)|none of|refrain from|prohibited from)\b"
DUTY = r"\b(?:shall|will|must|(?:agrees?|is|are) to|undertakes? to|required to|responsible for)\b"
RIGHT = r"\b(?:may|can|right|entitled|option|elect|free to)\b"
PERIOD = r"\b(?:days?|weeks?|months?|years?)\b"
NOTICE = rf"(?:{PERIOD} ~ noti[cf]|noti[cf] ~ {PERIOD})"
THIS = r"(?:this|the) (?:\w+ ){0,3}?(?:agreement|contract|licen[sc]e|lease|addendum)"
CONSENT = r"(?:consent|approval|permission|authori[sz]ation|written agreement)"
ASSIGN = r"(?:assign|assigned|assignable|transfer|transferred|transferable|delegated?)\b"
RECORDS = r"(?:books|records|accounts|documents|ledgers|facilit|premises|operations|(?:site|plant|store|restaurant|office|location)s?\b)"
RIVAL = r"compet(?:e|es|ing|itive|itors?|ition)\b"
GOODS = r"(?:business|product|service|goods|software)"
TRADE = r"(?:engag|carry|own\b|operat|develop|manufactur|market|sell|distribut|promot|endors|commerciali[sz]|provid|offer|represent\b|render|perform\b|enter into|participat|interest)"
INSPECT = r"(?:audit(?:s|ed|ing)?\b|inspect|examin)"

GOVERNING_LAW = Wording(
    r"\blaws?\b|\bstatutes\b",
    r"governing law|(?:applicable|choice of|controlling|proper) law|law (?:and|governing)",
    {
        r"\b(?:governed|construed|interpreted)\b ~~ (?:laws?|statutes)\b": 3,
        r"subject to (?!applicable|any|all|the|such)\w+ laws?\b": 1.5,
        r"(?:according to|accordance with|pursuant to|under) the (?:\w+ )?laws? of (?!any|descent|such)": 0.5,
        r"validity|meaning|construction|interpretation|disputes?\b": 1,
        r"\blaws?\b ~~ (?:govern|governs|applies|(?:shall|will) (?:apply|control))\b": 2.5,
        r"(?:subject to|determined|enforced|decided|resolved|settled|controlled|made under|(?:governing|applicable|proper) law) ~ laws? of": 2,
        r"\blaws? of (?!any|descent|such)|(?:english|york|delaware|california|swiss|prc) law": 1,
        rf"{THIS}|hereof|hereunder": 0.5,
        r"conflicts?[ -]of[ -]laws?|choice[ -]of[ -]law": 1,
        r"\bgovern(?:ed|s)?\b": 0.5,
        r"(?:organi[sz]ed|incorporated|existing|formed|standing) ~ under the laws": -3,
        r"nothing ~~ construed|not be construed|(?:compl\w+ with|permitted by|required by) ~ law": -2,
        r"(?:under|with|by) (?:any |all )?(?:applicable|such) laws?\b(?! of)|to be (?:invalid|illegal|unenforceable)": -2,
        r"arbitrat": -0.5,
    },
    r"(?:governing|choice of|controlling) laws?",
)
CAP_ON_LIABILITY = Wording(
    r"liab|damages|remed|limited to|sole obligation|\bactions?\b|\bclaims?\b|losses|recover",
    r"limit\w* (?:of|on) (?:\w+ )?(?:liabilit|damages|remed)|liability (?:cap|limit)|limited liability\.|consequential|damages waiver",
    {
        r"\b(?:liabilit(?:y|ies)|liable|damages|recovery|remed(?:y|ies)|warranty)\b ~~ (?:(?<!not )(?:be|is|are) (?:\w+ )?limited (?:\w+ )?to|capped)": 3,
        r"^(?=.*\b(?:not?|neither|never)\b).*\b(?:liabilit(?:y|ies)|liable|damages|recovery)\b ~~ (?:exceed|(?:more|greater) than|in excess of)": 3,
        r"(?:not (?:\w+ ){0,2}liable|no liability|neither ~ liable)": 1,
        r"(?:total|aggregate|maximum|cumulative|entire) (?:\w+ )?liability": 2.5,
        rf"(?:{NOT}|\bno (?:event|case|circumstance|liability)|waives?) ~~ (?:consequential|punitive|exemplary|(?:indirect|incidental|special)\b ~ (?:damage|loss)|(?:lost|loss of|prospective|anticipated) (?:profit|revenue))": 3,
        r"(?:exclud|disclaim)\w* ~ (?:consequential|punitive|lost profits)": 3,
        r"no (?:event|case|circumstances?) ~~ (?:liable|liability)": 1.5,
        r"(?:sole|exclusive|only) (?:and \w+ )?(?:remed|liability|recourse|obligation)": 3,
        r"liable only (?:for|to)|(?:total|maximum|aggregate) amount ~ recover": 3,
        r"(?:\bno (?:right or )?remedy|\bnot (?:be |intended|deemed)) ~ exclusive|non-?exclusive remed|cumulative and": -3,
        r"\b(?:no|any) (?:action|claim|suit) ~~ (?:brought|commenced|bring) ~~ (?:more than|within|later than) ~ (?:years?|months)": 3,
        r"\bbarred\b ~~ (?:years?|months)|(?:years?|months)\b ~~ barred": 3,
        r"(?:fees|amounts?|price|sums?|charges) ~ (?:paid|payable|received)": 0.5,
        r"(?:maintain|carry|keep|obtain) ~ insurance|liability insurance|per occurrence|deductible": -4,
        r"\b(?:shall|will|agrees to) (?:defend,? (?:and )?)?indemnify|hold ~ harmless": -1.5,
    },
    r"limit(?:ations?|s)? (?:of|on) (?:liabilit(?:y|ies)|damages)|liability cap",
)
TERMINATION_FOR_CONVENIENCE = Wording(
    r"termina[tb]|cancel|\bend th",
    r"convenience|without cause|(?:voluntary|optional|early|elective|unilateral) termination|at will",
    {
        r"(?:for|at) (?:its |their )?(?:own )?convenience|without (?:any )?cause|for (?:any (?:reason )?or )?no reason|without (?:\w+ ){0,3}reasons?\b|\bat will\b": 2,
        rf"(?:{RIGHT} ~~ (?:terminated?|cancel|cancell?ed|end)|terminable)\b ~~ (?:convenience|without (?:\w+ ){{0,3}}(?:cause|reason)|(?:any|no) reason(?! other))": 3,
        rf"(?:any reason|convenience|without cause),? ~ (?:terminate|cancel) {THIS}": 2,
        rf"(?:{RIGHT} ~ (?:terminated?|cancel|cancell?ed|end)\b|terminable|(?:until|unless) (?:\w+ )?terminated) ~~ {NOTICE}": 3,
        rf"{NOTICE} ~ {RIGHT} ~ terminate\b": 3,
        rf"{RIGHT} ~ (?:terminated?|end)\b ~~ (?:at any time|(?:sole|its) discretion)|(?:at any time|sole discretion) ~ terminate\b": 2.5,
        rf"{RIGHT} ~ (?:terminated?|end)\b ~~ notice": 1,
        rf"{RIGHT} terminate {THIS} (?:by giving|(?:up)?on|with) ~ notice(?: to (?:\w+ ?){{1,3}})?\.": 1.5,
        rf"(?:wishes|desires|elects) to terminate ~~ {NOTICE}": 6,
        r"(?:neither party may|may not) terminate (?!.*\b(?:except|until|before|prior|unless)\b)": -6,
        rf"{THIS}": 0.5,
        r"non-?(?:breaching|defaulting)": -2,
        r"breach|default|insolven|bankrupt|\bfail(?:s|ure|ed)?\b|\bcured?\b|(?:for|with) (?:good |just )?cause|force majeure|change (?:of|in) control|violat|challeng": -3,
        r"(?:terminate|cancel) (?:an?|any|such|the) (?:\w+ )?(?:order|shipment)": -2,
        r"\b(?:if(?! any)|in the (?:event|case)|in case|should|whereupon|such event|such case|occurrence|the following|thereafter terminate)\b": -3,
        r"(?:upon|after|following) (?:the |any )?(?:expiration or )?termination|termination (?:or expiration )?of ~ for any reason|surviv": -3,
        r"mutual(?:ly)? (?:written )?(?:agree|consent)": -1.5,
        r"renew|then[ -]current|(?:end|expiration|expiry) of (?:the|any|such) (?:\w+ )?term": -1.5,
        r"insur(?:ance|er)|reference only|headings": -4,
    },
    r"termination (?:by \w+ )?(?:for convenience|without cause|at will)",
)
NON_COMPETE = Wording(
    r"compet(?!ent|enc)|similar|same (?:business|type|kind)|restricted (?:business|activit)|\bany other\b",
    r"non-? ?compet|not to compete|competi(?:tion|ng|tive)|restrictive covenant",
    {
        rf"(?:{NOT}|\b(?:shall|will|must) (?:cease|discontinue)) ~~ {RIVAL}": 3,
        r"non-? ?compet|not to compete|covenant against competition": 1,
        rf"{NOT} ~~ {TRADE} ~~ {RIVAL}": 1,
        rf"{NOT} ~~ {TRADE} ~~ (?:(?:similar|same) {GOODS}|{GOODS} ~ (?:similar to|the same as)|restricted (?:business|activit))": 3,
        rf"{NOT} ~ (?:endorse|promote|advertise|represent|sponsor|render services)\b ~ any other (?:\w+ )?(?:brand|{GOODS}|manufacturer|company)": 3,
        r"(?:may|right to|permitted to) ~~ (?:provided|so long as|only|except) ~~ (?:non-? ?competi|not compet)": 3,
        rf"{NOT} ~ compete\b": 2,
        r"directly or indirectly": 0.5,
        r"during the term|period of|territory|radius|\bmiles\b": 0.5,
        r"nothing (?:\w+ ){0,6}(?:shall|will|prevents|restricts)|(?:is|are|be|remains?) free to|not (?:be )?(?:restrict|prohibit|prevent|preclude|apply)": -4,
        r"unfair competition|competition (?:law|act|authorit)|anti-?competitive|competitive (?:pric|bid|rate)|antitrust": -4,
        rf"{NOT} (?:\w+ )?(?:use|disclose) ~ confidential information|\bassign\b|reverse engineer|confusingly|trade ?marks?\b ~ similar|similar ~ marks?\b": -3.5,
        r"\bliable\b|\bdisclose\b|\baccess\b": -1.5,
        r"\bsolicit": -0.5,
    },
    r"non-? ?compet(?:e|ition)|covenants? not to compete",
)
RENEWAL_TERM = Wording(
    r"renew|exten[ds]|successive|thereafter|year[ -]to[ -]year|month[ -]to[ -]month|evergreen|roll|indefinite|perpetu|additional (?:\w+ )?term",
    r"renewal|\bterm\b|duration|extension",
    {
        r"automatic\w* ~ (?:renew|exten[ds]|continu|roll)|(?:renew|extend|continue)\w* ~ automatic|auto-?renew": 2.5,
        rf"(?:renew\w*|extend\w*(?! to)|continues?|rolls?|remain in)\b ~~ (?:successive|additional|further|consecutive|subsequent|another|like|renewal) ~ (?:{PERIOD}|terms?\b|periods?\b)": 2.5,
        r"(?:renew|continu|extend|remain|thereafter) ~ (?:year[ -]to[ -]year|month[ -]to[ -]month|annual(?:ly| basis)|yearly)": 2.5,
        rf"(?:{THIS}|\bterm) ~~ (?:renew(?:s|ed|able)?|extended)\b ~ {PERIOD}|(?:renew|extend) (?:{THIS}|the (?:\w+ )?term) ~~ {PERIOD}": 2,
        rf"{THIS} (?:may|can|shall|will) be renewed|may (?:\w+ ){{0,2}}(?:renew|extend) (?:{THIS}|the (?:\w+ )?term)": 2.5,
        rf"(?:option|right) to (?:renew|extend) (?:{THIS}|the (?:\w+ )?(?:term|franchise)|for)": 3,
        rf"thereafter ~ continue ~ periods of|continue ~ thereafter for ~ {PERIOD}|{RIGHT} (?:\w+ ){{0,2}}renew it\b": 2.5,
        r"year[ -]to[ -]year thereafter|(?:thereafter|initial term) ~~ (?:indefinite|perpetu)": 2.5,
        rf"{RIGHT} ~~ (?:additional|successor|renewal) (?:\w+ )?terms?\b ~ years": 3,
        r"(?:renewal|extension|extended) (?:term|period)|be (?:deemed )?(?:extended|renewed)": 0.5,
        rf"{THIS}|\b(?:the|initial) term\b|renew": 0.5,
        r"insurance|polic(?:y|ies)|registration|patent|force majeure|\bcured?\b|warranty|delay|\bbreach\b ~ continu": -2.5,
        r"\bprices?\b": -0.5,
        r"not (?:be )?(?:automatically )?(?:renew|extend)\w* automatically|not automatically": -3,
    },
    r"(?:automatic )?renewal(?: terms?)?|option to renew",
)
AUDIT_RIGHTS = Wording(
    r"audit|inspect|examin|\bbooks\b|\brecords\b|\bvisit",
    r"audit|inspection|books|records",
    {
        rf"(?:{RIGHT}|permit|allow|authori[sz]e) ~~ (?:{INSPECT}|review\b|verify|visit) ~~ {RECORDS}": 4,
        rf"{RECORDS} ~~ (?:available|open|subject|accessible) ~~ (?:{INSPECT}|review\b)": 4,
        rf"{RECORDS} ~~ (?:{RIGHT}|permit|allow) ~ {INSPECT}|available for {INSPECT} ~~ {RECORDS}": 3,
        rf"(?:{RIGHT}|permit|allow) ~~ (?:audits?|audited)\b(?! (?:financial|committee|report))": 2.5,
        r"access\b ~ (?:books|records)": 3,
        r"(?:conduct|perform|carry out) ~ (?:audits?|(?:site|periodic|facility) inspections?)\b": 2,
        r"on-?site|site inspect": 1,
        rf"(?:books|records) ~~ available to ~ request|cooperate ~ audits?\b|{INSPECT} the manufactur": 3,
        rf"{RIGHT} ~ enter\b ~~ {INSPECT}|(?:submit|subject) to ~ audits?\b": 3,
        r"\baudit\b ~~ (?:underpa|discrepanc|understate|overcharge|deficienc)": 2.5,
        r"business hours|reasonable (?:\w+ ){0,2}(?:times?|notice)|days.{0,20}notice|once (?:a|per|in|each|every)": 1,
        r"\baudit\b": 0.5,
        r"audited (?:\w+ )?(?:financial|balance)|audit committee|tax audit": -2,
        r"may disclose": -3,
        r"upon (?:delivery|receipt)|non-?conform|reject": -1.5,
    },
    r"audits?(?: rights?)?|right (?:to|of) (?:audit|inspection)|inspection of (?:books|records)",
)
ANTI_ASSIGNMENT = Wording(
    r"assign|transfer|delegat|personal to",
    r"assignment|assignab|transferab|successors",
    {
        rf"(?:{NOT}|\bno\b|\bnot (?:be )?(?=assign)) ~~ (?:{ASSIGN}|assignment) ~~ (?:without|unless|except|save) ~~ (?:{CONSENT}|notice)": 3,
        rf"without ~ {CONSENT} ~~ {ASSIGN}": 2.5,
        rf"{CONSENT} ~ (?:before|prior to|required (?:for|to)) ~ assign": 3,
        rf"{NOT} ~ transfer (?:{THIS}|(?:any of )?(?:its|their|any) (?:\w+ )?(?:rights|obligations))": 2.5,
        rf"{NOT} ~ (?<!and shall )(?:assign|assigned|assignable)\b|(?:is|are) (?:not |non-?)assignable": 3,
        rf"\bassign(?:ed|ment)?\b ~~ (?:only (?:with|upon|after)|subject to|requires?|with the (?:\w+ ){{1,3}}) ~ {CONSENT}": 3,
        rf"may (?:\w+ )?(?:assign|transfer) {THIS} ~~ (?:notice|notif)": 2,
        r"(?:assignment|attempt\w* to assign) ~~ (?:void|of no (?:force|effect))": 2.5,
        r"personal to\b": 2,
        rf"{ASSIGN} ~ (?:{THIS}|(?:rights?|obligations?|duties) ~ (?:hereunder|under this))|{THIS} ~~ (?:assigned|assignable)": 1.5,
        r"terminat\w+ ~~ (?:assignment|transfer)|(?:terminate automatically|automatically terminate) ~ assign": 1,
        r"terminat\w+ ~ (?:in the event of|upon) (?:its|an|any) \W?assignment(?! for)": 2,
        r"hereby (?:\w+ )?(?:assigns|grants)|right, title,? and interest|benefit of (?:its )?creditors": -3,
        r"non-?transferable|personal data|\bshares\b|confidential information": -1.5,
        r"(?:personnel|employees?|staff) assigned|assign (?:\w+ ){0,2}(?:personnel|employees|staff)": -4,
        r"^(?!.*\b(?:assign(?:ed|ing|able|ment)?|franchise)\b)": -1,
    },
    r"(?:no |non-?)assign(?:ment|ability)|assignability",
)
INSURANCE = Wording(
    r"insur|\bcover(?:age)?\b",
    r"insurance",
    {
        rf"{DUTY} ~~ (?:maintain|carry|obtain|procure|keep|purchase|buy|secure|take out|effect|have in|provide and|be covered)\w*\b ~~ (?:insurance|insured|(?:liability|omissions|compensation) cover(?:age)?)\b(?! (?:compan|claim|depart|law|licen|regul|agen|commis|product|contract|business|authorit))": 3,
        r"(?:maintains|carries|provide|have|hold)\b ~ (?:liability|adequate|sufficient|comprehensive) ~ insurance": 3,
        r"insurance ~~ (?:shall|must|will) be (?:maintained|carried|obtained|kept)|\b(?:shall|will|must) insure (?!that)": 3,
        r"(?:additional|named?\b ~ as an?) (?:named )?insured|loss payee": 3,
        r"certificates? of insurance|(?:evidence|proof) of (?:such )?insurance": 2,
        r"(?:general|products?|professional|public|automobile|employer.?s.?) liability|errors (?:and|&) omissions|worker.?s.? compensation": 1,
        r"per (?:occurrence|claim)|(?:not less than|at least|minimum|limits? of) ~ (?:\d|million)": 1,
        r"^(?!.*liability).*(?:(?:health|medical|dental|unemployment|social|deposit) insurance|freight|independent contractor|withhold)": -2.5,
        r"not (?:be )?(?:required|obliged|obligated|responsible)": -2,
    },
    r"insurance(?: requirements| coverage)?",
)
PAYMENT_TERMS = Wording(
    r"\bpa(?:y|id)|invoice|\bdue\b",
    r"payment|fees|invoic|price",
    {
        r"\b(?:pay|paid|payable|payments?|due)\b ~~ (?:within|later than|net) ~ days|\bnet \d\d\b": 2.5,
        r"within ~ days ~~ (?:shall|will|must) pay": 2.5,
        r"invoice": 0.5,
        r"\b(?:pay|paid|payable|payments?|due)\b ~ invoice|invoice ~ \b(?:pay|paid|payable|due|net)\b": 1,
        r"\b(?:due|payable) (?:up)?on receipt|payable in advance": 2,
        r"terminat|audit|refund|interest|indemn": -1.5,
    },
)
CONFIDENTIALITY = Wording(
    r"confiden|secret",
    r"confidential|non-?disclosure|secrecy",
    {
        rf"(?:{DUTY} ~ (?:keep|hold|treat|maintain|protect)|{NOT} ~ (?:disclose|divulge|reveal)) ~~ (?:confiden|secret)": 3,
        rf"confidential information ~~ {NOT} ~ disclose": 3,
        r"confiden ~~ (?:years?|months)\b|(?:years?|months)\b ~~ confiden": 2,
        r"omitted|redacted|confidential treatment|exchange commission": -4,
    },
)
WARRANTY_DURATION = Wording(
    r"warrant|guarantee",
    r"warrant",
    {
        rf"(?:warrants?|warranted|guarantees?) ~~ (?:for|period of|within|until) ~ {PERIOD}": 2,
        rf"(?:for|period of) ~ {PERIOD} ~~ warrants\b": 2,
        rf"warranty (?:period|term|lasts|expires) ~ {PERIOD}|{PERIOD} ~ warranty period|(?:day|month|year) warranty": 3,
        r"defect|conform|workmanship|specification|document|(?<!to )perform": 1,
        r"breach of ~ (?:representation|covenant)|terminate|shares|stock": -2,
    },
)
INDEMNIFICATION = Wording(
    r"indemni|harmless",
    r"indemni",
    {
        rf"(?:{DUTY}|hereby) ~ indemnif(?:y|ies)|\bindemnifies|hold ~ harmless": 3,
        r"(?:each|either) party": 1,
        r"against|third[ -]party": 0.5,
    },
)

WORDINGS = {
    "governing law": GOVERNING_LAW,
    "cap on liability": CAP_ON_LIABILITY,
    "termination for convenience": TERMINATION_FOR_CONVENIENCE,
    "non compete": NON_COMPETE,
    "renewal term": RENEWAL_TERM,
    "audit rights": AUDIT_RIGHTS,
    "anti assignment": ANTI_ASSIGNMENT,
    "insurance": INSURANCE,
    "payment terms": PAYMENT_TERMS,
    "confidentiality": CONFIDENTIALITY,
    "warranty duration": WARRANTY_DURATION,
    "indemnification": INDEMNIFICATION,
}


def wording_of(area: str) -> Wording:
    """The known wording of an area. Any other area is searched for by the words of its name."""
    words = re.findall(r"\w+", area.lower())
    if known := WORDINGS.get(" ".join(words)):
        return known
    filler = {"a", "an", "and", "clause", "for", "of", "on", "or", "rights", "the", "to"}
    stems = [rf"\b{word[: max(5, len(word) - 4)]}" for word in words if word not in filler]
    every = "^" + "".join(f"(?=.*{stem})" for stem in stems or [re.escape(area.lower())])
    # "." gives any sentence a point, so that one under a fitting heading is enough.
    return Wording(".", every, {".": 1, every: 2})
