package budget

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"gatehouse.dev/gatehouse/pkg/model"
)

func TestSelect(t *testing.T) {
	// Each item is its namespace, a letter, followed by its cost. The budget is 100.
	for items, want := range map[string]string{
		"a50 b50":             "",
		"a40 a40 a20 b10":     "a20",
		"b10 a30 a30 a31 c5":  "a31",
		"a200 a10 b10":        "a200",
		"a30 b30 a25 b20 c10": "a25",
		"a60 b60":             "b60",
	} {
		e := NewEstimate(Limits{OperatorShare: 100}, 0)
		e.limits.Proxy = 1 << 30
		byName := map[*Item]string{}
		var total int64
		for word := range strings.FieldsSeq(items) {
			var cost Cost
			_, _ = fmt.Sscan(word[1:], &cost.Operator)
			item := e.NewItem(word[:1], 0)
			item.Add(cost)
			byName[item] = word
			total += cost.Operator
		}
		demand := e.Select()
		var refused []string
		for _, item := range e.items {
			if item.Refusal != nil {
				refused = append(refused, byName[item])
			}
		}
		if got := strings.Join(refused, " "); got != want || demand != total {
			t.Errorf("%s: refused %q with a demand of %d, want %q and %d", items, got, demand, want, total)
		}
	}
}

func TestRoutesAreCopiedIntoTheHostsThatTheirWildcardMatches(t *testing.T) {
	owners := map[string]string{"a.test": "one", "b.test": "two", "elsewhere.test": "two"}
	for _, c := range []struct {
		name, onlyFor string
		claims        bool
		copies        int64
	}{
		{name: "a.test", copies: 1},
		{name: "*.test", copies: 4},
		{name: "*.a.test", copies: 2},
		{name: "*", copies: 5},
		{name: "*", claims: true, copies: 6},
		{name: "*", claims: true, onlyFor: "one", copies: 4},
	} {
		e := NewEstimate(Limits{}, 0)
		var claims *Claims
		if c.claims {
			claims = NewClaims(func(name string) string { return owners[name] })
			for name := range owners {
				claims.Add(e.Required(), name)
			}
		}
		table := NewTable(Cost{}, claims)
		for _, host := range []string{"a.test", "b.test", "x.a.test", "example.org"} {
			e.Required().Use(table.Host(host))
		}
		table.AddRoutes(e.NewItem("one", 1), c.name, Cost{Proxy: miB}, c.onlyFor)
		e.Select()
		if got := e.Total().Proxy / miB; got != c.copies {
			t.Errorf("%+v: got %d copies", c, got)
		}
		if c.claims && (!claims.InUse("a.test") || claims.InUse("example.org")) {
			t.Errorf("%+v: InUse is wrong", c)
		}
	}
}

func TestPlaceholdersHaveAReserve(t *testing.T) {
	e := NewEstimate(Limits{OperatorShare: 100_000}, 0)
	e.NewItem("a", 1).Add(Cost{Operator: 100_000})
	refused := e.NewItem("a", 1)
	refused.Add(Cost{Operator: 10_000})
	oversized := e.NewItem("a", 1000)
	e.Select()
	small := func(i *Item) { i.Add(Cost{Operator: 3000}) }
	if e.AdmitPlaceholder(oversized.Refusal, small) || !e.AdmitPlaceholder(refused.Refusal, small) || e.AdmitPlaceholder(refused.Refusal, small) {
		t.Error("exactly one placeholder should fit, and none for the oversized item")
	}
	const want = "The route does not fit in the memory of the operator. " +
		"Together with the older objects of its namespace it needs at least 490 KiB, which is more than the 98 KiB that it has"
	if got := oversized.Refusal.Message("route"); !strings.HasPrefix(got, want) {
		t.Errorf("got %q", got)
	}
}

// A user controls the size of each of these, so a part that cost nothing would get around the budget.
func TestEveryPartOfARouteHasACost(t *testing.T) {
	long := strings.Repeat("a", 1000)
	list := []string{long}
	headers := model.HeaderChanges{Response: model.HeaderEdit{Add: []model.Header{{Value: long}}}}
	pair := &model.KeyPair{Chain: long}
	to := func(b model.Backend) []model.Destination { return []model.Destination{{Backend: &b}} }
	costOf := func(rule model.Rule, match model.Match) int64 {
		e := NewEstimate(Limits{}, 0)
		e.Required().Add(Match(&match).Plus(Rule(model.Route{Match: &match, Rule: &rule}, PortTraits{trustsHops: true})))
		e.Required().UseBackendsOf(&rule)
		e.Select()
		return e.Total().Proxy
	}
	empty := costOf(model.Rule{}, model.Match{})
	for i, rule := range []model.Rule{
		{Name: long},
		{Grants: []model.Grant{{ToName: long}}},
		{Limits: []*model.RateLimit{{Name: long}}},
		{Headers: headers},
		{Destinations: []model.Destination{{Headers: headers}}},
		{Destinations: to(model.Backend{TLS: &model.Origination{Client: pair}, Tuning: model.Tuning{Balancing: model.ConsistentHash}})},
		{Mirrors: []model.Mirror{{Backend: &model.Backend{Tuning: model.Tuning{Outliers: &model.Outliers{}}}}}},
		{MaxRequestBytes: 1, Retry: &model.Retry{}},
		{Encodings: []string{"gzip"}},
		{Hash: &model.Hash{Cookie: long}},
		{CORS: &model.CORS{Origins: []string{"https://*." + long}}},
		{Rewrite: model.Rewrite{Prefix: &long}},
		{Redirect: &model.Redirect{Rewrite: model.Rewrite{Path: long}}},
		{Guards: &model.AccessPolicy{Addresses: &model.AddressRules{Deny: make([]netip.Prefix, 1)}}},
		{Guards: &model.AccessPolicy{APIKey: &model.APIKey{Clients: []model.Client{{Name: long}}}}},
		{Guards: &model.AccessPolicy{BasicAuth: &model.BasicAuth{Users: model.Secret(long)}}},
		{Guards: &model.AccessPolicy{BasicAuth: &model.BasicAuth{Users: model.Secret(long), ByAgent: true}}},
		{Guards: &model.AccessPolicy{OIDC: &model.OIDC{ClientSecret: model.Secret(long)}}},
		{Guards: &model.AccessPolicy{External: &model.ExternalAuth{BackendHeaders: list}}},
		{Guards: &model.AccessPolicy{JWT: &model.JWT{
			Keys: model.KeySet{TLS: &model.Origination{}}, Required: []model.RequiredClaim{{Values: list}}, Headers: []model.ClaimHeader{{Path: list}},
		}}},
	} {
		if added := costOf(rule, model.Match{}) - empty; added < 9000 {
			t.Errorf("rule %d adds only %d bytes", i, added)
		}
	}
	for i, match := range []model.Match{
		{Path: model.Text{Value: long}, Method: "GET"},
		{Headers: []model.Field{{Text: model.Text{Kind: model.Regex, Value: `(?i)a{500}`}}}},
		{Queries: []model.Field{{Text: model.Text{Kind: model.Regex, Value: `(.|[^/]x+){1,200}`}}}},
	} {
		if added := costOf(model.Rule{}, match) - empty; added < 9000 {
			t.Errorf("match %d adds only %d bytes", i, added)
		}
	}
	tls := &model.Termination{KeyPairs: []*model.KeyPair{pair}, ClientCA: &model.ClientCA{PEM: long}}
	if HTTPServer(tls).Proxy-HTTPServer(nil).Proxy < 9000 || StreamServer(model.Server{TLS: tls}).Proxy-StreamServer(model.Server{}).Proxy < 9000 {
		t.Error("TLS adds too little to a server")
	}
}

func TestPoolSharesByNamespaceAndSettlesInAnyOrder(t *testing.T) {
	small := Consumer{Namespace: "small", Name: "gw"}
	large := Consumer{Namespace: "large", Name: "gw"}
	many := []Consumer{{Namespace: "many", Name: "1"}, {Namespace: "many", Name: "2"}}
	demands := map[Consumer]int64{small: 128, large: 5000, many[0]: 5000, many[1]: 5000}
	order := []Consumer{small, large, many[0], many[1]}
	for range order {
		order = slices.Concat(order[1:], order[:1])
		pool := NewPool(2048)
		used := map[Consumer]int64{}
		settle := func(queue []Consumer) {
			for i := 0; i < len(queue); i++ {
				if i > 50 {
					t.Fatal("the shares do not settle")
				}
				share := pool.Share(queue[i])
				used[queue[i]] = min(share, demands[queue[i]])
				queue = append(queue, pool.Record(queue[i], demands[queue[i]], share)...)
			}
		}
		settle(slices.Clone(order))
		if used[small] != 128 || used[large] != 448 || used[many[0]] != 224 || used[many[1]] != 224 {
			t.Errorf("in the order %v, the consumers use %v", order, used)
		}
		settle(pool.Record(large, 0, 0))
		if used[many[0]] != 448 || used[many[1]] != 448 {
			t.Errorf("after a removal, the consumers use %v", used)
		}
	}
	if pool := NewPool(0); pool.Share(small) != 0 || pool.Record(small, 1, 0) != nil {
		t.Error("a pool without a limit limits a consumer")
	}
}
