package budget

import (
	"maps"
	"slices"
	"sync"
)

// operatorPercent is the share of the operator's memory limit that configurations get. Its caches need the rest.
const operatorPercent = 50

// A Consumer is the object whose configuration takes a share of the operator's memory, such as a Gateway.
type Consumer struct {
	Namespace, Name string
	// Ingresses is true for the Ingresses of the instance with that name.
	Ingresses bool
}

// A Pool divides the operator's memory among consumers. Each gets what it demands if that is possible. Otherwise the
// namespaces that demand most get equal shares, and so do the largest consumers in each. It is safe for concurrent use.
type Pool struct {
	// size is 0 if there is no limit.
	size int64
	// subscribers are set before the pool is used.
	subscribers []func(Consumer)

	mu       sync.Mutex
	accounts map[Consumer]account
}

type account struct {
	demand int64
	// share is the one that the consumer's configuration was last built with.
	share int64
}

// NewPool returns the pool of an operator with a memory limit. Zero means no limit.
func NewPool(memoryLimit int64) *Pool {
	return &Pool{size: min(memoryLimit, unlimited) * operatorPercent / 100, accounts: map[Consumer]account{}}
}

// OnOutdated subscribes to the consumers that Record returns. The subscriber must not block or use the pool.
func (p *Pool) OnOutdated(subscriber func(Consumer)) {
	p.subscribers = append(p.subscribers, subscriber)
}

// Share returns the most that the consumer may use, for Limits.OperatorShare. It does not depend on the consumer's own demand.
func (p *Pool) Share(consumer Consumer) int64 {
	if p.size == 0 {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	byNamespace := map[string]int64{consumer.Namespace: unlimited}
	siblings := []int64{unlimited}
	for other, account := range p.accounts {
		if other.Namespace != consumer.Namespace {
			byNamespace[other.Namespace] += account.demand
		} else if other != consumer {
			siblings = append(siblings, account.demand)
		}
	}
	return roundShare(fairShare(fairShare(p.size, slices.Collect(maps.Values(byNamespace))), siblings))
}

// Record stores the demand of a configuration that was built with a share. A demand of zero removes the consumer.
// It returns the consumers that must be built again, because they use too much or may now use more.
func (p *Pool) Record(consumer Consumer, demand, share int64) (outdated []Consumer) {
	if p.size == 0 {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.accounts[consumer]
	p.accounts[consumer] = account{demand: demand, share: share}
	if demand == 0 {
		delete(p.accounts, consumer)
	}
	if demand == before.demand && share == before.share {
		return nil
	}

	demands := map[string][]int64{}
	byNamespace := map[string]int64{}
	for other, account := range p.accounts {
		demands[other.Namespace] = append(demands[other.Namespace], account.demand)
		byNamespace[other.Namespace] += account.demand
	}
	namespaceShare := fairShare(p.size, slices.Collect(maps.Values(byNamespace)))
	shares := make(map[string]int64, len(demands))
	for namespace, inNamespace := range demands {
		shares[namespace] = roundShare(fairShare(namespaceShare, inNamespace))
	}
	for other, account := range p.accounts {
		if min(account.demand, account.share) != min(account.demand, shares[other.Namespace]) {
			outdated = append(outdated, other)
			for _, subscriber := range p.subscribers {
				subscriber(other)
			}
		}
	}
	return outdated
}

// fairShare returns the highest cap at which the capped demands add up to at most size. It sorts demands.
func fairShare(size int64, demands []int64) int64 {
	slices.Sort(demands)
	for i, demand := range demands {
		remaining := int64(len(demands) - i)
		if demand > size/remaining || remaining == 1 {
			return size / remaining
		}
		size -= demand
	}
	return size
}

// roundShare keeps the five highest bits, so that a small change to one consumer does not outdate the others.
func roundShare(share int64) int64 {
	step := int64(1)
	for share/step >= 32 {
		step *= 2
	}
	return max(share/step*step, 1)
}
