name: Sol
description: Orders.
system: You help customers with their orders.
tools: [items, send_receipt, cancel_order]
handoff: []
