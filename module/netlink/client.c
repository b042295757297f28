// SPDX-License-Identifier: GPL-2.0
#include <linux/netlink.h>
#include <net/sock.h>

#include "base/own.h"
#include "base/work.h"
#include "netlink/await.h"
#include "netlink/client.h"
#include "netlink/request.h"

/* Covers each client's @state and @socket. Before Linux 4.6 the release notifier may not sleep. */
static DEFINE_SPINLOCK(lbrcap_clients_lock);
static struct client clients[LBRCAP_MAX_SESSIONS];

#define for_each_client(client) \
	for (client = clients; client < clients + ARRAY_SIZE(clients); client++)

static struct client *client_find(const struct sock *socket)
{
	struct client *client;

	for_each_client(client)
		if (client->socket == socket)
			return client;
	return NULL;
}

static struct client *client_reserve(struct sock *socket, struct refusal *why)
{
	struct client *client;

	spin_lock(&lbrcap_clients_lock);
	if (client_find(socket)) {
		client = ERR_PTR(refuse(why, STATE, -EALREADY, "this socket has had its session"));
	} else if (!(client = client_find(NULL))) {
		client = ERR_PTR(refuse(why, LIMIT, -EMFILE,
					"lbrcap already has its limit of %d sessions",
					LBRCAP_MAX_SESSIONS));
	} else {
		sock_hold(socket);
		*client = (struct client){ .state = CLIENT_STARTING, .socket = socket };
	}
	spin_unlock(&lbrcap_clients_lock);
	return client;
}

void client_destroy(struct client *client)
{
	struct sock *socket = client->socket;

	if (client->sender)
		sender_destroy(client->sender);
	if (client->session)
		session_destroy(client->session);
	own_set_task(OWN_READER(client - clients), 0);
	own_set_task(OWN_SENDER(client - clients), 0);

	spin_lock(&lbrcap_clients_lock);
	*client = (struct client){ .state = CLIENT_FREE };
	spin_unlock(&lbrcap_clients_lock);
	sock_put(socket);
}

struct client *client_create(struct sock *socket, struct genl_family *family,
			     const struct attrs *attrs, struct refusal *why)
{
	struct client *client = client_reserve(socket, why);
	struct session_config *config;
	struct session *session;

	if (IS_ERR(client))
		return client;
	own_set_task(OWN_READER(client - clients), current->tgid);

	/* Before the probes, which would take the birth of its thread for somebody else's work. */
	client->sender = sender_create(socket, family);
	if (!client->sender) {
		client_destroy(client);
		return ERR_PTR(refuse_memory(why));
	}
	own_set_task(OWN_SENDER(client - clients), sender_pid(client->sender));

	config = request_config(attrs, why);
	session = IS_ERR(config) ? ERR_CAST(config) : session_create(config, why);
	if (IS_ERR(session)) {
		client_destroy(client);
		return ERR_CAST(session);
	}
	client->session = session;
	if (!sender_take(client->sender, session)) {
		client_destroy(client);
		return ERR_PTR(refuse_memory(why));
	}
	return client;
}

void client_start(struct client *client)
{
	__module_get(THIS_MODULE); /* the request holds one already */
	sender_start(client->sender);
	spin_lock(&lbrcap_clients_lock);
	client->state = CLIENT_RUNNING;
	spin_unlock(&lbrcap_clients_lock);
}

int client_stop(const struct sock *socket, struct refusal *why)
{
	struct client *client;
	int err = 0;

	spin_lock(&lbrcap_clients_lock);
	client = client_find(socket);
	if (client && client->state == CLIENT_RUNNING) {
		WRITE_ONCE(client->session->stopping, true);
		wake_up_process(client->session->recorder.sender);
	} else {
		err = refuse(why, STATE, -ENOENT, "this socket has no session");
	}
	spin_unlock(&lbrcap_clients_lock);
	return err;
}

unsigned int clients_count(void)
{
	struct client *client;
	unsigned int count = 0;

	for_each_client(client)
		count += READ_ONCE(client->state) != CLIENT_FREE;
	return count;
}

static void clients_destroy_closed(void)
{
	struct client *client;

	for_each_client(client)
		if (READ_ONCE(client->state) == CLIENT_CLOSED)
			client_destroy(client);
}

static DEFINE_WORK(destroying, WORK_TEARDOWN, clients_destroy_closed);

/* The module may be unloaded from here on: its exit waits for this notifier, and for the work. */
static int socket_closed(struct notifier_block *nb, unsigned long event, void *data)
{
	const struct netlink_notify *notify = data;
	struct client *client;

	if (event != NETLINK_URELEASE || notify->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;

	await_drop_closed();
	spin_lock(&lbrcap_clients_lock);
	for_each_client(client) {
		if (client->state == CLIENT_RUNNING && sock_flag(client->socket, SOCK_DEAD)) {
			WRITE_ONCE(client->state, CLIENT_CLOSED);
			work_run_soon(&destroying);
			module_put(THIS_MODULE);
		}
	}
	spin_unlock(&lbrcap_clients_lock);
	return NOTIFY_DONE;
}

static struct notifier_block close_notifier = { .notifier_call = socket_closed };

int __init clients_init(void)
{
	return netlink_register_notifier(&close_notifier);
}

void clients_exit(void)
{
	netlink_unregister_notifier(&close_notifier);
}
