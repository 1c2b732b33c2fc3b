package jdk.internal.misc;

import static java.util.stream.Collectors.*;
import static jdk.internal.misc.WarmUp.OUT;

import java.lang.constant.ConstantDescs;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.math.*;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigestSpi;
import java.text.*;
import java.time.*;
import java.time.format.*;
import java.time.temporal.ChronoUnit;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.function.*;
import java.util.regex.*;
import java.util.stream.*;
import sun.security.util.KnownOIDs;

/** The part of {@link WarmUp} that only computes: text, numbers, collections, streams and dates. */
final class WarmUpValues {
    private record Pair(String name, int number, double weight, long size) {}

    private static final class Counters {
        volatile int count;
        volatile long total;
        volatile Object last;
    }

    private static final List<String> WORDS = List.of("one", "two", "three", "four", "five", "two");

    private WarmUpValues() {}

    static void run() throws Exception {
        text();
        collections();
        formatting();
        streams();
        patterns();
        numbers();
        digests();
        concurrency();
        dates();
        TimeZone.setDefault(TimeZone.getTimeZone("America/New_York"));
        zones();
        TimeZone.setDefault(null);
    }

    private static void print(Object... values) {
        for (Object value : values) {
            OUT.println(value);
        }
    }

    private static void text() {
        OUT.println();
        OUT.println(1);
        OUT.println(1L);
        OUT.println(1.5);
        OUT.println(true);
        OUT.println('c');
        OUT.print("text");
        System.err.println("text");
        for (String text : List.of(" Plain, text ", " Wide, téxt → ")) {
            int number = text.length();
            Object object = WORDS;
            print(text + number, number + text, text + text, "" + number, "" + text, "" + object, text + object);
            print(text + number + text, text + text + text, text + text + number, number + " " + number);
            print("" + (long) number);
            print(text.trim(), text.strip(), text.toUpperCase(), text.toLowerCase(Locale.ROOT), text.substring(1, 3));
            print(text.indexOf("t"), text.lastIndexOf(' '), text.contains(","), text.startsWith(" "));
            print(text.endsWith("t"));
            print(text.replace('t', 'x'), text.replace("t", "xy"), text.repeat(2), text.isBlank(), text.chars().sum());
            print(text.equalsIgnoreCase(WORDS.get(0)), text.compareTo("text"), text.compareToIgnoreCase("text"));
            print(String.join("-", text.split(",")), String.join("-", WORDS), new String(text.toCharArray()));
            print(new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8), text.lines().count());
            print(new StringBuilder(text).append(1).append(2L).append('c').append(1.5).insert(0, "a").reverse());
            print(new StringBuffer().append(text).append(1), new StringTokenizer(text).nextToken(), text.hashCode());
            print(Character.isLetterOrDigit(text.charAt(8)), Character.isWhitespace(' '), Character.toUpperCase('a'));
        }
        Pair pair = new Pair("name", 1, 2, 3);
        print(pair, pair.hashCode(), pair.equals(new Pair("name", 1, 2, 3)), Objects.hash(pair, 1));
        print(Base64.getDecoder().decode(Base64.getEncoder().encodeToString(new byte[4])).length, new UUID(1, 2));
        print(HexFormat.of().formatHex(new byte[2]), new StringJoiner(",", "[", "]").add("a"));
    }

    private static void collections() {
        List<Collection<String>> collections = List.of(new ArrayList<>(), new LinkedList<>(), new ArrayDeque<>(),
                new HashSet<>(), new LinkedHashSet<>(), new TreeSet<>(), new PriorityQueue<>(), new Vector<>(),
                new CopyOnWriteArrayList<>(), new ConcurrentLinkedQueue<>(), new LinkedBlockingQueue<>(),
                ConcurrentHashMap.newKeySet());
        for (Collection<String> collection : collections) {
            collection.addAll(WORDS);
            IntStream.range(0, 20).forEach(i -> collection.add(Integer.toString(i)));
            print(collection.contains("two"), collection.remove("one"), collection.removeIf(String::isEmpty));
            print(collection);
            print(collection.toArray(new String[0]).length, collection.stream().findFirst(), collection.hashCode());
            print(Collections.unmodifiableCollection(collection).iterator().next(), Set.copyOf(collection).size());
            collection.forEach(Objects::requireNonNull);
            collection.clear();
        }
        List<Map<String, Integer>> maps = List.of(new HashMap<>(), new LinkedHashMap<>(), new TreeMap<>(),
                new ConcurrentHashMap<>(), new Hashtable<>(), new IdentityHashMap<>(), new WeakHashMap<>());
        for (Map<String, Integer> map : maps) {
            for (String word : WORDS) {
                map.merge(word, 1, Integer::sum);
                map.computeIfAbsent("other", String::length);
                map.compute(word, (key, count) -> count + 1);
                print(map.putIfAbsent(word, 0), map.put(word, map.getOrDefault(word, 0)), map.containsKey(word));
            }
            map.forEach((key, value) -> {});
            print(map, map.keySet(), map.values(), map.remove("one"), new HashMap<>(map).equals(Map.copyOf(map)));
            print(map.entrySet().stream().sorted(Map.Entry.comparingByValue()).map(Map.Entry::getKey).toList());
        }
        List<String> list = new ArrayList<>(Arrays.asList("b", "a"));
        IntStream.range(0, 40).forEach(i -> list.add(1, Integer.toHexString(i * 37 % 41)));
        Collections.sort(list);
        Collections.reverse(list);
        list.sort(Comparator.comparing(String::length).thenComparing(Comparator.reverseOrder()));
        list.sort(Comparator.comparingInt(String::length).reversed().thenComparingInt(String::hashCode));
        print(list.remove(0), list.subList(0, 2), list.indexOf("a"), Collections.max(list), Collections.emptyMap());
        print(Collections.singletonList(1), Map.of("a", 1, "b", 2), Set.of(1, 2, 3));
        print(new EnumMap<>(Map.of(Month.MAY, 1)));
        int[] numbers = IntStream.range(0, 100).map(i -> i * 37 % 101).toArray();
        Arrays.sort(numbers);
        Arrays.sort(list.toArray());
        print(Arrays.toString(Arrays.copyOf(numbers, 3)), Arrays.binarySearch(numbers, 1), Arrays.hashCode(numbers));
        BitSet bits = new BitSet();
        bits.set(70);
        print(bits, bits.get(1), Optional.of("a").map(String::length).filter(n -> n > 1).orElseGet(() -> 0));
    }

    private static void formatting() {
        OUT.printf("%s %d %5d %-8s %05d %x %c %b %%%n", "a", 1, 2L, "b", 3, 4, 'c', true);
        print(String.format("%f %.2f %8.3f %e %,d %,.1f", 1.5, 2.25, 3f, 4e10, 5000, 6e3), "%s".formatted(WORDS));
        print(String.format(Locale.ROOT, "%.1f %d", 1.0, 1), String.format(Locale.US, "%.1f %d", 1.0, 1));
        print(MessageFormat.format("{0} {1}", "a", 1000), new DecimalFormat("#,##0.00").format(1234.5));
        print(NumberFormat.getInstance().format(1234), Locale.getDefault(), Locale.forLanguageTag("en-US"));
    }

    private static void streams() {
        List<Pair> pairs = WORDS.stream().map(word -> new Pair(word, word.length(), 0.5, 1)).collect(toList());
        print(pairs.stream().filter(pair -> pair.number > 3).distinct().map(Pair::name).sorted()
                .collect(joining(", ")));
        print(pairs.stream().collect(groupingBy(Pair::number)));
        print(pairs.stream().collect(groupingBy(Pair::name, counting())));
        print(pairs.stream().collect(groupingBy(Pair::number, TreeMap::new, mapping(Pair::name, toSet()))));
        print(pairs.stream().collect(toMap(Pair::name, Function.identity(), (a, b) -> a, LinkedHashMap::new)));
        print(pairs.stream().collect(partitioningBy(pair -> pair.number > 3, summingInt(Pair::number))));
        print(pairs.stream().collect(summingDouble(Pair::weight)), pairs.stream().collect(summingLong(Pair::size)));
        print(pairs.stream().collect(averagingDouble(Pair::weight)));
        print(pairs.stream().collect(averagingInt(Pair::number)));
        print(pairs.stream().max(Comparator.comparingDouble(Pair::weight)).orElseThrow());
        print(pairs.stream().min(Comparator.comparingLong(Pair::size)), pairs.stream().anyMatch(Objects::isNull));
        print(pairs.stream().mapToInt(Pair::number).summaryStatistics(), pairs.stream().mapToLong(Pair::size).sum());
        print(pairs.stream().mapToDouble(Pair::weight).average(), pairs.stream().mapToDouble(Pair::weight).sum());
        print(WORDS.stream().distinct().collect(toMap(word -> word, String::length)));
        print(WORDS.stream().collect(joining()));
        print(WORDS.stream().flatMap(word -> Stream.of(word, word)).skip(1).limit(3).reduce("", String::concat));
        print(Arrays.stream(new String[] {"a"}).collect(toCollection(TreeSet::new)), Stream.of(1).allMatch(n -> n > 0));
        print(IntStream.rangeClosed(1, 5).filter(n -> n > 1).boxed().toList(), IntStream.of(1, 2).max().getAsInt());
        print(IntStream.range(0, 3).mapToObj(Integer::toString).toArray(String[]::new).length);
        print(LongStream.range(0, 3).sum());
        print(Stream.iterate(1, n -> n + 1).limit(3).collect(toUnmodifiableList()), Arrays.stream(new int[2]).sum());
        WORDS.stream().sorted(Comparator.naturalOrder()).forEach(OUT::println);
    }

    private static void patterns() {
        String text = "Key_1 = some value; 2024-05-06, a@b.example";
        for (String regex : List.of("(\\w+)\\s*=\\s*(.*?);", "^[A-Za-z_][\\w.-]*\\b.+$", "(?<year>\\d{4})-(\\d{1,2})",
                "(?i)key|value", "[^,;\\s]+@(?:\\p{Alpha}+\\.)+\\S+", "(some )?value(?=;)", "\\W\\D")) {
            Matcher matcher = Pattern.compile(regex).matcher(text);
            while (matcher.find()) {
                print(matcher.group(), matcher.group(matcher.groupCount()), matcher.start(), matcher.end());
            }
            print(matcher.matches(), text.replaceAll(regex, "<$0>"), text.split(regex).length);
        }
        Matcher named = Pattern.compile("(?<all>.*)", Pattern.MULTILINE | Pattern.DOTALL).matcher(text);
        print(named.matches(), named.group("all"), text.split("\\s+").length);
        print(text.replaceFirst(Pattern.quote("."), ""));
    }

    private static void numbers() {
        print(Integer.parseInt("-12"), Long.parseLong("12"), Double.parseDouble("1.25e3"), Float.parseFloat("0.1"));
        print(Boolean.parseBoolean("true"), Long.toHexString(-1), Integer.toBinaryString(5), (short) 1, (byte) 1);
        print(0.1 + 0.2);
        print(Math.pow(2, 0.5), Math.sqrt(2), Math.round(1.5), Math.floor(1.5), Math.floorMod(-1, 3), Math.log(2));
        BigInteger big = new BigInteger("123456789012345678901234567890");
        print(big.multiply(big).add(BigInteger.ONE).divide(BigInteger.valueOf(7)).mod(big).pow(2).compareTo(big), big);
        BigDecimal decimal = new BigDecimal("19.99").multiply(BigDecimal.valueOf(3)).add(BigDecimal.valueOf(0.5));
        print(decimal.divide(BigDecimal.TEN, 2, RoundingMode.HALF_UP).setScale(1, RoundingMode.HALF_EVEN));
        print(decimal.doubleValue());
        print(decimal.stripTrailingZeros().toPlainString(), decimal.compareTo(BigDecimal.ZERO));
        print(decimal.round(MathContext.DECIMAL32));
    }

    /** Without the security framework, whose configuration each run reads for itself. */
    private static void digests() throws Exception {
        Method update = MessageDigestSpi.class.getDeclaredMethod("engineUpdate", byte[].class, int.class, int.class);
        Method finish = MessageDigestSpi.class.getDeclaredMethod("engineDigest");
        update.setAccessible(true);
        finish.setAccessible(true);
        for (String name : List.of("MD5", "SHA", "SHA2$SHA256")) {
            Constructor<?> constructor = Class.forName("sun.security.provider.".concat(name)).getConstructor();
            constructor.setAccessible(true);
            Object engine = constructor.newInstance();
            print(update.invoke(engine, new byte[100], 0, 100), finish.invoke(engine) != null);
        }
        print(KnownOIDs.SHA_256.value(), ConstantDescs.CD_String);
    }

    private static void concurrency() throws Exception {
        ReadWriteLock shared = new ReentrantReadWriteLock();
        for (Lock lock : List.of(new ReentrantLock(), shared.readLock(), shared.writeLock())) {
            lock.lock();
            lock.unlock();
        }
        print(new AtomicInteger().incrementAndGet(), new AtomicLong().addAndGet(1));
        print(new AtomicBoolean().getAndSet(true));
        print(new AtomicReference<>().compareAndSet(null, ""), new AtomicBoolean().compareAndSet(false, true));
        Counters counters = new Counters();
        print(AtomicIntegerFieldUpdater.newUpdater(Counters.class, "count").incrementAndGet(counters));
        print(AtomicLongFieldUpdater.newUpdater(Counters.class, "total").incrementAndGet(counters));
        print(AtomicReferenceFieldUpdater.newUpdater(Counters.class, Object.class, "last").getAndSet(counters, ""));
        print(new AtomicIntegerArray(1).incrementAndGet(0), new AtomicReferenceArray<>(1).compareAndSet(0, null, ""));
        CountDownLatch latch = new CountDownLatch(1);
        latch.countDown();
        latch.await();
        FutureTask<String> task = new FutureTask<>(ThreadLocal.withInitial(() -> "")::get);
        task.run();
        print(task.get(), TimeUnit.SECONDS.toMillis(1), Thread.currentThread().getName());
        print(new Semaphore(1).tryAcquire());
    }

    private static void dates() {
        LocalDateTime local = LocalDateTime.parse("2020-02-29T10:15:30").plusDays(1).minusHours(2).withMinute(0);
        ZonedDateTime zoned = local.atZone(ZoneOffset.ofHours(1)).plus(Duration.parse("PT1H30M"));
        print(local, zoned.withZoneSameInstant(ZoneOffset.UTC), zoned.toInstant(), zoned.toOffsetDateTime());
        print(LocalDate.parse("2020-01-02").plusMonths(1).getDayOfWeek(), LocalTime.of(1, 2), Duration.ofMillis(1500));
        print(Instant.parse("2020-01-02T03:04:05Z").toEpochMilli(), Duration.between(Instant.now(), Instant.EPOCH));
        print(Period.between(LocalDate.EPOCH, local.toLocalDate()), ChronoUnit.DAYS.between(local, local));
        print(DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(zoned), LocalDate.now(ZoneOffset.UTC));
        for (Locale locale : List.of(Locale.getDefault(Locale.Category.FORMAT), Locale.US, Locale.ENGLISH)) {
            DateTimeFormatter numeric = DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss.SSS", locale);
            print(LocalDateTime.parse(numeric.format(local), numeric));
            print(zoned.format(DateTimeFormatter.ofPattern("EEE EEEE, d MMM MMMM uuuu h:mm a XXX", locale)));
            print(DateFormatSymbols.getInstance(locale).getMonths()[0]);
            print(Calendar.getInstance(new SimpleTimeZone(0, "UTC"), locale).get(Calendar.YEAR));
        }
    }

    /** With a default zone that is unset again afterwards. */
    private static void zones() {
        ZonedDateTime now = ZonedDateTime.now();
        print(now, LocalDateTime.now().plusYears(20).atZone(ZoneId.of("UTC")).withZoneSameInstant(now.getZone()));
        print(LocalDateTime.of(2050, 3, 1, 0, 0).atZone(now.getZone()).plusHours(1), LocalDate.now().atStartOfDay());
        print(new Date(), new SimpleDateFormat("yyyy-MM-dd HH:mm:ss").format(new Date()), String.format("%tb", now));
    }
}
