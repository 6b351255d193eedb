import pytest

from allocator.cel import CompileError, EvaluationError
from tests.allocator.cel.devices import NO_LISTS, card, outcome, selector

TRUE = r"""
gpu.slot == 5.0 && gpu.slot == 5u && gpu.slot != "5" && gpu.ecc != 1 && gpu.slot != null
1 < 1.5 && 2u > -1 && "B" < "a" && false < true && b"a" < b"ab"
-7 / 2 == -3 && -7 % 2 == -1 && 7 % -2 == 1 && 18446744073709551615u % 2u == 1u
1.0 / 0.0 > 1e308 && -1.0 / 0.0 < 0.0 && 0.0 / 0.0 != 0.0 / 0.0
(gpu.nope || gpu.ecc) && !(gpu.nope && !gpu.ecc)
[0, 5].exists(n, 5 / n == 1) && ![0, 5].all(n, 5 / n == 2)
!(gpu.nope in []) && cel.bind(unused, gpu.nope, true)
has(device.attributes) && has(device.capacity) && has(gpu.slot) && !has(gpu.slot.part)
device.attributes["pci.example.com"].root.startsWith("pci") && !has(gpu.root)
device.attributes["none"] == {} && !("none" in device.attributes)
cel.bind(d, device, d.attributes[d.driver].slot == 5)
cel.bind(device, {"driver": 1}, device.driver == 1)
cel.bind(l, [1], l + [2] == [1, 2] && l == [1])
[[1], [2]].map(l, l.map(n, n * 2)) == [[2], [4]]
{true: 1}.all(key, key) && !(dyn(1) in {true: 1}) && {1: "a"}[dyn(1u)] == "a"
[7, 8].exists_one(i, n, n == 8 && i == 1) && [7, 8].existsOne(i, n, n == 7) && [7].exists_one(n, n == 7)
{"a": 1}.transformMap(k, v, v + 1) == {"a": 2} && {"a": 1}.transformMapEntry(k, v, {v: k}) == {1: "a"}
gpu.?nope.or(gpu.?slot).value() == 5 && gpu.?slot.orValue(gpu.nope) == 5 && !gpu.?nope.deeper.hasValue()
[optional.none(), optional.of(2)].unwrapOpt() == [2] && !optional.ofNonZeroValue(duration("0")).hasValue()
type(gpu.slot) == int && type(1u) != int && type(duration("1s")) == google.protobuf.Duration
int("-0012") == -12 && uint(2.9) == 2u && double("0x1p-2") == 0.25 && bool("T")
string(1e6) == "1e+06" && string(123456.0) == "123456" && string(0.00001) == "1e-05" && string(7u) == "7"
room.memory == quantity("81920Mi") && room.memory.compareTo(quantity("80G")) == 1
quantity("1.5k").asInteger() == 1500 && !quantity("1000m").isInteger() && !quantity("1.5Gi").isInteger()
room.watts.sub(700).isLessThan(quantity("1")) && !room.watts.isInteger() && sign(quantity("-1n")) == -1
quantity("1k").add(quantity("1")).asInteger() == 1001 && !quantity("9E").add(quantity("9E")).isInteger()
isQuantity("+.5e3") && !isQuantity("1KiB") && !isQuantity("1.2.3") && !isQuantity(" 1")
gpu.firmware == semver("96.0.74-rc.2") && gpu.firmware.isLessThan(semver("96.0.74")) && gpu.firmware.patch() == 74
semver("v07", true) == semver("7.0.0") && !isSemver("1.2") && !isSemver("1.2.3-01") && !isSemver("1-a", true)
"añb".indexOf("b") == 2 && "abab".lastIndexOf("ab", 1) == 0 && "abc".charAt(3) == "" && "ÀB".lowerAscii() == "Àb"
"abc".split("") == ["a", "b", "c"] && "abc".split("", 2) == ["a", "bc"] && "a,b".split(",", 0) == []
"ab".replace("", "-") == "-a-b-" && ["a", "b"].join("+") == "a+b" && strings.quote("a\n") == '"a\\n"'
"%s %d %.1f %x %b%%".format(["a", 3, 1234.56, "hi", true]) == "a 3 1,234.6 6869 1%"
"%s".format([{"b": [1.5], "a": null}]) == '{"a":null, "b":[1.500000]}'
"%e".format([1250.0]) == "1.250000\u202f\u00d7\u202f10\u2070\u00b3"
"baaé".findAll("a*") == ["", "aa", ""] && gpu.model.find("[0-9]+") == "100" && !"é".matches(r"\w")
[3, 1, 2].min() == 1 && [1.5, 2.0].sum() == 3.5 && [0.5].filter(n, false).sum() + 1.0 == 1.0 && ["a", "b"].isSorted()
[1, 2, 1].lastIndexOf(1) == 2 && [1, 2, 1].distinct() == [1, 2] && ["bb", "a"].sortBy(s, size(s)) == ["a", "bb"]
[[[1]], [[2]]].flatten(2) == [1, 2] && lists.range(-1) == [] && sets.equivalent([1, 1], [1])
duration("1h1.5s").getMilliseconds() == 3601500 && string(duration("-90m")) == "-5400s"
string(timestamp("2024-02-29T23:30:00.50+02:00") + duration("1h")) == "2024-03-01T00:30:00.5+02:00"
timestamp("2024-07-01T00:30:00Z").getHours("Europe/Oslo") == 2 && timestamp(0).getDayOfWeek() == 4
timestamp("0001-01-01T00:00:00Z").getFullYear("-01:00") == 0 && timestamp(86400).getDayOfYear() == 1
cidr("fd00::/8").containsCIDR("fd12::/32") && !cidr("0.0.0.0/0").containsIP("::1") && !isCIDR("10.0.0.0/33")
ip("192.168.0.1").isGlobalUnicast() && ip("ff02::1").isLinkLocalMulticast() && !ip.isCanonical("FD00::1")
!isIP("::ffff:1.2.3.4") && !isIP("fe80::1%eth0") && !isIP("01.2.3.4") && string(cidr("10.9.8.7/8").ip()) == "10.9.8.7"
cel.bind(u, url("S://me@[fd00::1]:84/a#c"), [u.getScheme(), u.getHostname(), u.getPort()] == ["s", "fd00::1", "84"])
url("/a b/%41").getEscapedPath() == "/a%20b/A" && url("/?k=1&k=a+b&e").getQuery() == {"k": ["1", "a b"], "e": [""]}
isURL("mailto:me") && isURL("//a") && !isURL("a/b") && !isURL("") && !isURL("s://a:b") && !isURL("/%zz")
format.dns1123Label().validate("A").hasValue() && !format.dns1123LabelPrefix().validate("a-").hasValue()
!format.qualifiedName().validate("a.b/C_d").hasValue() && format.date().validate("2023-02-29").hasValue()
!format.datetime().validate("2024-02-29T10:00:00Z").hasValue() && !format.named("nope").hasValue()
"""
FAILING = r"""
gpu.model
gpu.nope == 1 || false
gpu.slot + 9223372036854775807 > 0
-9223372036854775808 / (4 - gpu.slot) > 0
-9223372036854775808 % (4 - gpu.slot) == 0
uint(gpu.slot) - 6u > 0u
gpu.slot * 1.0 > 0.0
gpu.model < 1
0.0 / 0.0 < 1.0
int(1e19 + 0.0) > 0
int(" " + "1") == 1
gpu.firmware == "96.0.74"
quantity("2") == quantity("1").add(1)
[1][gpu.slot] == 1
[1, 2].transformMapEntry(i, n, {"same": n}).size() == 1
[dyn(1), dyn("a")].sort().size() == 2
gpu.model.matches("(" + "")
gpu.model.substring(3, 99) == ""
timestamp("9999-12-31T23:59:59Z") + duration("1s") > timestamp(0)
timestamp(0).getHours("../nowhere") == 0
("%d" + "").format(["a"]) == ""
"""
REFUSED = r"""
gpu.slot + 1
device.vendor == "a"
1 == 1.0
[1, gpu.slot].size() == 2
{"a": 1, "b": "c"}.size() == 2
room.memory > quantity("1")
room.memory.sign() == 1
uint(-1) == 0u
timestamp("2024-02-30T00:00:00Z") > timestamp(0)
gpu.model.matches("(?<=a)b")
"%d %d".format([1]) == ""
"%d".format(["a"]) == ""
[1, 2].flatten() == [1, 2]
gpu.`model` == "a"
1e999 > 0.0
math.abs(1) == 1
"""


@pytest.mark.parametrize("expression", TRUE.strip().splitlines())
def test_evaluates_as_kubernetes_does(expression):
    assert outcome(expression) is True
    assert outcome(f"!({expression})") is False


@pytest.mark.parametrize("expression", FAILING.strip().splitlines())
def test_fails_on_the_device(expression):
    assert outcome(expression) is EvaluationError


@pytest.mark.parametrize("expression", REFUSED.strip().splitlines())
def test_does_not_compile(expression):
    assert outcome(expression) is CompileError


def test_list_attributes_need_their_gate():
    linked = card(links={"ints": [2, 3]})
    assert outcome("gpu.links.includes(3) && gpu.links.all(n, n > 1)", linked) is True
    assert outcome("true", linked, NO_LISTS) is EvaluationError
    assert outcome("gpu.links.all(n, n > 1)", linked, NO_LISTS) is CompileError


def test_a_compile_error_is_one_line_with_its_place():
    with pytest.raises(CompileError) as caught:
        selector("true &&\n  devise == 'a'")
    assert str(caught.value) == "undeclared reference to 'devise' (line 2, column 3)"


@pytest.mark.parametrize(
    ("expression", "section"),
    [("gpu.Model == ''", "attributes"), ("has(gpu.slot) && room.Model.isInteger()", "capacity")],
)
def test_a_missing_name_is_carried_by_the_error(expression, section):
    error = selector(expression).failure("gpu.example.com", card(slot=1))
    assert (str(error), error.section, error.domain, error.key) == (
        "no such key: Model",
        section,
        "gpu.example.com",
        "Model",
    )
