import java.time.ZoneOffset;
import java.time.zone.ZoneRules;
import java.time.zone.ZoneRulesProvider;
import java.util.*;

/** Time zones from the class path. */
public class LunarZones extends ZoneRulesProvider {
    @Override protected Set<String> provideZoneIds() { return Set.of("Moon/Tycho"); }
    @Override protected ZoneRules provideRules(String zone, boolean forCaching) { return ZoneOffset.UTC.getRules(); }
    @Override protected NavigableMap<String, ZoneRules> provideVersions(String zone) { return new TreeMap<>(); }
}
