//! kernlet away from its checkout.
