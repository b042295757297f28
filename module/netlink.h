/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBRCAP_NETLINK_H
#define LBRCAP_NETLINK_H

int netlink_init(void);
void netlink_exit(void);

#endif
